"""How time and memory grow with the job."""

from itertools import pairwise

from timing import fastest, job, peak_megabytes, print_table

# Each is swept with the others held.
SWEEPS = {
    "runs": ([10, 100, 1000, 10_000, 100_000], {"steps": 1000}),
    "steps": ([100, 1000, 10_000, 100_000, 1_000_000], {"runs": 64}),
    "num_agents": ([1, 10, 100, 1000, 10_000], {"runs": 16, "steps": 500}),
    "num_arms": ([10, 100, 1000], {"runs": 200, "steps": 2000}),
}
SMALL_WORLD = ("num_agents", [10, 100, 1000, 10_000], {"runs": 1, "steps": 1000, "network": "small_world"})


def row(name: str, sizes: list[int], held: dict) -> list[str]:
    settings = [held | {name: size} for size in sizes]
    seconds = [fastest(job("ucb", each.pop("runs"), each.pop("steps"), **each), repeats=3)[0] for each in settings]
    growth = max(after / before for before, after in pairwise(seconds))
    largest = f"r = compare('ucb', **{held | {name: sizes[-1]}}); r.summary, r.curves, r.runs, r.pulls"
    memory = peak_megabytes(f"from bandit_abm import compare; {largest}")
    others = ", ".join(f"{key}={value}" for key, value in held.items())
    return [f"`{name}`, {sizes[0]:,} to {sizes[-1]:,}", others, f"{growth:.1f}", f"{seconds[-1]:.2f}", f"{memory:.0f}"]


def main() -> None:
    sweeps = [*((name, *sweep) for name, sweep in SWEEPS.items()), SMALL_WORLD]
    headings = ["swept", "held", "worst growth in time for ten times the size", "largest, s", "largest, MB"]
    print_table(headings, (row(*sweep) for sweep in sweeps))


if __name__ == "__main__":
    main()
