"""What a user's measure adds to a pull of `ucb`, on one core."""

from timing import fastest, job, print_table

from bandit_abm import UCBAgent, measure


class PlainAgent(UCBAgent):
    pass


class TrackingAgent(UCBAgent):
    """a number that it holds"""

    @measure
    def last_arm(self):
        return self.arm


class HopingAgent(UCBAgent):
    """`self.values.max()`"""

    @measure
    def hope(self):
        return self.values.max()


def row(cls: type, agents: int) -> list[str]:
    jobs = (job(f"{agents}*{each.notation_name}", 4000 // agents, 1000, workers=1) for each in (PlainAgent, cls))
    plain, measured = fastest(*jobs, repeats=9)
    return [str(cls.__doc__), str(agents), f"{measured / plain - 1:.0%}"]


def main() -> None:
    rows = (row(cls, agents) for cls in (TrackingAgent, HopingAgent) for agents in (1, 10))
    print_table(["measure", "agents", "added to a pull"], rows)


if __name__ == "__main__":
    main()
