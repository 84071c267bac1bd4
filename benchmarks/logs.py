"""`fit` against cpm-toolbox, a replay against simulated pulls, and the memory that a log takes."""

import contextlib
import io
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cpm.applications.reinforcement_learning import RLRW
from cpm.optimisation import FminBound, minimise
from timing import fastest, job, peak_megabytes, print_table

from bandit_abm import compare, evaluate, fit

RULE = "softmax(temperature=uniform(0.1, 50), step_size=uniform(0.01, 1))"
PEOPLE = "44*softmax(temperature=uniform(1, 6), step_size=uniform(0.1, 0.9))"
ROWS, REPLAYS, MEANS = 1_000_000, 100, np.linspace(0.05, 0.5, 10)


def choices() -> pd.DataFrame:
    """44 subjects of 200 trials."""
    trials = compare({"people": PEOPLE}, 1, 200, arms="gaussian([0, 2])", std_dev=3).trials("people")
    return trials.rename(columns={"agent": "subject"}).sort_values(["subject", "step"])[["subject", "arm", "reward"]]


def peer(data: pd.DataFrame, starts: int) -> np.ndarray:
    """Its fastest way: the ready-made model, compiled by numba, with the cheaper of its two Hessians."""
    columns = {"arm_left": 1, "arm_right": 2, "reward_left": data.reward, "reward_right": data.reward}
    frame = pd.DataFrame({"ppt": data.subject, "response": data.arm, "observed": data.arm} | columns)
    model = RLRW(frame[frame.ppt == 1], 2, [[0.5, 0.01, 1], [1, 1 / 50, 1 / 0.1]])  # its temperature is our inverse
    model.parameters.update(values=np.zeros(2))
    model.__init_parameters__.update(values=np.zeros(2))
    np.random.seed(0)
    search = FminBound(
        model,
        frame.groupby("ppt"),
        number_of_starts=starts,
        minimisation=minimise.LogLikelihood.bernoulli,
        approx_grad=True,
        hessian="finite_differences",
    )
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        search.optimise()
    return -np.array([each["fun"] for each in search.fit])


def fit_row(data: pd.DataFrame, starts: int) -> list[str]:
    ours = partial(fit, RULE, data, subject="subject")
    found, theirs = ours().subjects.log_likelihood.to_numpy(), peer(data, starts)
    our_seconds, their_seconds = fastest(ours, partial(peer, data, starts), repeats=3)
    seconds = [f"{their_seconds:.2f}", f"{our_seconds:.2f}", f"{their_seconds / our_seconds:.1f}"]
    return [str(starts), *seconds, *(str(np.sum(a > b + 1e-3)) for a, b in ((found, theirs), (theirs, found)))]


def even_log(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    arms = rng.integers(len(MEANS), size=rows)
    return pd.DataFrame({"arm": arms, "reward": (rng.random(rows) < MEANS[arms]).astype(int)})


def replay_row(log: pd.DataFrame, rule: str) -> list[str]:
    """The replay's time includes reading the log, and replaying its halves for the interval."""
    evaluate(rule, log[:1000])
    simulated = job(rule, REPLAYS, ROWS, workers=1, arms=f"bernoulli({MEANS.tolist()})")
    seconds = fastest(partial(evaluate, rule, log, replays=REPLAYS, workers=1), simulated, repeats=2)
    return [rule, *(f"{1e9 * each / ROWS / REPLAYS:.1f}" for each in seconds), f"{seconds[0] / seconds[1]:.2f}"]


def memory_row(rows: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        even_log(rows).to_csv(file := Path(folder, "log.csv"), index=False)
        peak = peak_megabytes(f"from bandit_abm import evaluate; evaluate('ucb', {str(file)!r}, replays=10)")
        return [f"{rows:,}", f"{file.stat().st_size / 1e6:.0f}", f"{peak:,.0f}"]


def main() -> None:
    headings = ["cpm's starts", "cpm, s", "fit, s", "times as fast", "subjects that we fit better", "worse"]
    print_table(headings, map(partial(fit_row, choices()), (1, 5, 20)))
    rows = map(partial(replay_row, even_log(ROWS)), ("greedy", "epsilon_greedy", "ucb", "thompson"))
    print_table(["rule", "replayed row, ns", "simulated pull, ns", "ratio"], rows)
    print_table(["rows", "file, MB", "peak, MB"], map(memory_row, (ROWS, 2 * ROWS, 4 * ROWS)))


if __name__ == "__main__":
    main()
