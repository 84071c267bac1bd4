"""What evolution costs: compiled, against the plain model, and in memory."""

from timing import fastest, job, peak_megabytes, print_table

from bandit_abm import TestbedModel

LEARNERS = "30*epsilon_greedy(step_size=0.3, watches=False)"
CASES = [
    ("10*epsilon_greedy", {}),
    ("100*epsilon_greedy", {}),
    ("100*epsilon_greedy(epsilon=uniform(0, 1))", {}),
    ("5*epsilon_greedy + 5*ucb", {}),
    ("50*epsilon_greedy + 50*ucb", {}),
    ("500*epsilon_greedy + 500*ucb", {}),
    (f"{LEARNERS} + 30*epsilon_greedy", {"network": "cycle"}),
]
THOUSAND = "500*epsilon_greedy + 500*ucb"


def cost_row(population: str, world: dict[str, str]) -> list[str]:
    agents = TestbedModel(population=population).num_agents
    runs = 8000 // agents
    tasks = [job([population], runs, 1000, workers=1, evolution=each, **world) for each in (None, "turnover")]
    without, evolving = (1e9 * seconds / (runs * 1000 * agents) for seconds in fastest(*tasks))
    setting = "".join(f", {value}" for value in world.values())
    return [f"`{population}`{setting}", f"{without:.1f}", f"{evolving:.1f}", f"{evolving / without:.2f}"]


def against_the_model() -> list[str]:
    """The model's time is that of 200 steps, scaled up."""
    model = TestbedModel(population=THOUSAND, evolution="turnover", rng=0, collect_agents=False)
    tasks = job([THOUSAND], 1, 10_000, workers=1, evolution="turnover"), lambda: model.run_for(200)
    compiled, plain = fastest(*tasks, repeats=3)
    return [f"{compiled:.2f}", f"{50 * plain:.0f}", f"{50 * plain / compiled:.0f}"]


def memory_row(rate: float) -> list[str]:
    world = f"evolution='turnover(rate={rate})'"
    engine = f"from bandit_abm import compare; compare(['{THOUSAND}'], 1, 10_000, {world})"
    model = "from bandit_abm import TestbedModel\n"
    model += f"TestbedModel(population='50*epsilon_greedy + 50*ucb', {world}, collect_agents=False).run_for(1000)"
    return [f"{rate}", *(f"{peak_megabytes(code):.0f}" for code in (engine, model))]


def main() -> None:
    print_table(["population", "ns a pull", "with `turnover`", "ratio"], (cost_row(*case) for case in CASES))
    print_table(["1,000 agents, 10,000 steps: seconds compiled", "in the model", "ratio"], [against_the_model()])
    print_table(["`rate`", "peak MB: engine", "model"], map(memory_row, (0.001, 0.5)))


if __name__ == "__main__":
    main()
