"""What the details of an experiment cost, each as a ratio to the comparison itself."""

from collections.abc import Callable

from timing import fastest, job, peak_megabytes, print_table

from bandit_abm import Result, compare

ARMS = {"2 Bernoulli": {"arms": "bernoulli([0.45, 0.55])"}, "10 Gaussian": {}}
DETAILS = {
    "`arms`": lambda result: result.arms,
    "`estimates()`": lambda result: result.estimates(),
    '`band="runs"`': lambda result: result.spreads(),
    "`trials()`": lambda result: result.trials(),
}
MANY = [f"ucb(c={i / 500})" for i in range(1000)]


def afresh(result: Result, ask: Callable[[Result], object]) -> Callable[[], object]:
    """A result keeps what it has played again, so each timing gets a new one."""
    return lambda: ask(Result(result.jobs, result.outcomes, workers=1))


def details_row(rule: str, arms: str) -> list[str]:
    result = compare([rule], **ARMS[arms])
    tasks = [afresh(result, ask) for ask in DETAILS.values()]
    plain, *others = fastest(job([rule], workers=1, **ARMS[arms]), *tasks)
    return [f"`{rule}`", arms, *(f"{seconds / plain:.2f}" for seconds in others)]


def stopping_row(rule: str, arms: str) -> list[str]:
    """The arms are equal, so that the tests go on to the end."""
    populations = [rule, f"{rule}(until=sure)", f"{rule}(until=peek)"]
    plain, *others = fastest(*(job([population], workers=1, arms=arms) for population in populations))
    return [f"`{rule}`", f"`{arms}`", *(f"{seconds / plain:.2f}" for seconds in others)]


def differences_row(runs: int, steps: int) -> list[str]:
    result = compare(MANY, runs, steps)
    plain, pairs = fastest(lambda: compare(MANY, runs, steps), result.differences, repeats=1)
    return [f"{runs:,}", f"{steps:,}", f"{plain:.1f}", f"{pairs:.1f}", f"{pairs / plain:.2f}"]


def main() -> None:
    rules, equal = ("random", "ucb", "thompson"), ("bernoulli([0.5, 0.5])", f"gaussian({[0] * 10})")
    print_table(["rule", "arms", *DETAILS], (details_row(rule, arms) for rule in rules for arms in ARMS))
    print_table(["rule", "arms", "`sure`", "`peek`"], (stopping_row(rule, arms) for rule in rules for arms in equal))
    headings = ["1,000 populations: runs", "steps", "seconds to compare", "for `differences()`", "ratio"]
    print_table(headings, (differences_row(*size) for size in ((100, 100), (2000, 100), (2000, 1000))))
    codes = (f"from bandit_abm import compare; compare(steps=10_000){more}" for more in ("", ".estimates()"))
    print_table(["peak MB: 10,000 steps", "with `estimates()`"], [[f"{peak_megabytes(code):.0f}" for code in codes]])


if __name__ == "__main__":
    main()
