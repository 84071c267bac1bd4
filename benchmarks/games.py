"""A pull in each game, as a multiple of the same rule's pull on as many Gaussian arms, on one core."""

from timing import fastest, job, print_table

RULES = ("epsilon_greedy(step_size=0.1)", "ucb")
SIZES = (10, 100, 10_000)
GAMES = [
    ("matrix", 2, None),
    ("congestion", 3, None),
    ("el_farol", 2, None),
    ("pricing", 7, None),
    ("matrix(among='pairs')", 2, None),
    ("pricing(among='pairs')", 7, None),
    ("matrix(among='neighbors')", 2, "cycle"),
    ("pricing(among='neighbors')", 7, "cycle"),
]


def ratio(rule: str, agents: int, game: str, arms: int, network: str | None) -> str:
    size = f"{agents}*{rule}", max(1, 4000 // agents), 500
    world = {"workers": 1, "network": network}
    played, plain = fastest(job(*size, arms=game, **world), job(*size, num_arms=arms, **world))
    return f"{played / plain:.1f}"


def main() -> None:
    headings = [f"`{rule.partition('(')[0]}`, {' / '.join(f'{n:,}' for n in SIZES)} agents" for rule in RULES]
    rows = ([f"`{game[0]}`", *(" / ".join(ratio(rule, n, *game) for n in SIZES) for rule in RULES)] for game in GAMES)
    print_table(["game", *headings], rows)


if __name__ == "__main__":
    main()
