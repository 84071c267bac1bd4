"""Whole processes, from start to exit."""

import os
import tempfile
from pathlib import Path

import numpy as np
from timing import print_table, process

RUN = str(Path(__file__).parents[1] / "run.py")


def least(*arguments: str, env: dict[str, str] | None = None) -> float:
    return min(process(*arguments, env=env)[0] for _ in range(3))


def write_log(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    pages, bought = rng.choice(["old", "new"], rows).tolist(), (rng.random(rows) < 0.01).tolist()
    path.write_text("visitor,page,bought\n" + "".join(map("{},{},{}\n".format, range(rows), pages, bought)))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"NUMBA_CACHE_DIR": folder, "PYTHONDONTWRITEBYTECODE": ""}
        write_log(log := Path(folder, "log.csv"), 5_000_000)
        table = f"table({str(log)!r}, arm='page', reward='bought')"
        society = ["10000*ucb", "--network", "small_world", "--runs", "1"]
        imports = least("-c", "import mesa, numba, matplotlib.pyplot", env=env)
        rows = [
            ["importing mesa, numba and matplotlib's pyplot", imports],
            ["`bandit-abm --help`", least("-m", "bandit_abm", "--help", env=env)],
            ["the main job, the first time", process(RUN, env=env)[0]],
            ["the main job, warm", least(RUN, env=env)],
            ["10,000 agents on a small world, 1,000 steps", least(RUN, *society, env=env)],
            ["the main job on a log of 5 million rows", least(RUN, "--arms", table, env=env)],
        ]
    print_table(["process", "seconds", "over the imports"], ([n, f"{s:.2f}", f"{s / imports:.2f}"] for n, s in rows))


if __name__ == "__main__":
    main()
