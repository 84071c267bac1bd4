"""Runs a page's code, from top to bottom, in the current folder.

`python` blocks are run. A block whose first line is `# name.ext` is saved under that name instead, and one with a guard
for `__main__` is run as a script. `console` blocks hold our own commands. Each line of an `output` block must have been
printed since the one before.
"""

import io
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

from matplotlib import pyplot

from bandit_abm.cli import app

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def blocks(page: Path) -> list[tuple[str, str]]:
    return BLOCK.findall(page.read_text())


def lines(text: str) -> list[str]:
    """Commands, with continued lines joined and comments cut."""
    joined = re.sub(r"\\\n|\n +(?=\[)", " ", text)
    return [part.strip() for line in joined.splitlines() for part in line.split("  # ")[0].split(" && ")]


def images(page: Path) -> list[Path]:
    return [(page.parent / target).resolve() for target in re.findall(r"!\[[^]]*\]\(([^)]+)\)", page.read_text())]


def run(page: Path, serve: Callable[..., None]) -> list[str]:
    """What is wrong with the page's `output` blocks. `serve` stands in for the server, which would never return."""
    shutil.copytree(ROOT / "examples", "examples")
    module = sys.modules["manual"] = ModuleType("manual")
    printed, read, faults = io.StringIO(), 0, []
    with patch("bandit_abm.dashboard.server.serve", serve), redirect_stdout(printed):
        for kind, text in blocks(page):
            if file := re.match(r"# ([\w-]+\.\w+)\n", text):
                Path(file[1]).write_text(text[file.end() :])
            elif kind == "python" and "__main__" in text:
                Path("script.py").write_text(text)
                done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=120)
                assert done.returncode == 0 and done.stdout, done.stderr
                sys.stderr.write(done.stderr)
            elif kind == "python":
                exec(compile(text, page.name, "exec"), vars(module))
            elif kind == "console":
                for line in filter(None, lines(text)):
                    assert line.startswith("$ bandit-abm "), "a console block holds only our own commands"
                    assert not app(shlex.split(line)[2:], standalone_mode=False)
            elif kind == "output":
                latest, read = printed.getvalue()[read:], printed.tell()
                if any(" ".join(line.split()) not in " ".join(latest.split()) for line in text.splitlines()):
                    faults.append(f"{page.name} shows\n{text}but its code prints\n{latest}")
    pyplot.close("all")
    return faults
