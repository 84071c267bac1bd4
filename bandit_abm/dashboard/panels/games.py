"""What a game adds: the arms' shares of the agents over time, and the levels that its measure is read against."""

import math

from scipy import optimize, special

from bandit_abm.config import Config
from bandit_abm.dashboard.panels import echarts as e
from bandit_abm.dashboard.panels.evolution import keys_of, stacked
from bandit_abm.dashboard.panels.network import arm_colors
from bandit_abm.dashboard.watch.live import Live
from bandit_abm.world import ElFarolArms, PricingArms

MOST_KEYS = 12


def arm_shares(live: Live, x_axis: e.Option) -> e.Option:
    history, tags = live.crowds, e.arm_tags(live.model.arms.names)
    shares = {tags[arm]: (history.mean(str(arm)), color) for arm, color in enumerate(arm_colors(len(tags)))}
    steps = history.steps[: history.t // history.span]
    panel = stacked("choices", "Agents on each arm", "", steps, shares, x_axis)
    return panel | (keys_of(shares) if len(tags) <= MOST_KEYS else {})


def levels_of(plan: Config, metric: str) -> dict[str, float]:
    """There are none where agents meet different numbers of others, or a drift may change the game."""
    game = plan.arms.values
    if plan.drift_spec or game.get("among") == "neighbors":
        return {}
    if plan.arms.cls is ElFarolArms and metric == "attendance" and game["among"] == "all":
        return {"capacity": game["capacity"]}
    if plan.arms.cls is PricingArms and metric == "price":
        sellers = 2 if game["among"] == "pairs" else plan.num_agents
        market = sellers, game["quality"], game["cost"], game["differentiation"]
        return {"competition": common_price(1, *market), "cartel": common_price(sellers, *market)}
    return {}


def common_price(united: int, sellers: int, quality: float, cost: float, differentiation: float) -> float:
    """Where any price may be set, and `united` sellers set theirs together.

    Under logit demand, the best margin is differentiation / (1 - their share of the market).
    """
    appeal = (quality - cost) / differentiation + math.log(sellers)

    def excess(margin: float) -> float:  # in units of differentiation
        return margin * (1 - united / sellers * special.expit(appeal - margin)) - 1

    return cost + differentiation * optimize.brentq(excess, 0, 2 * max(appeal, 0) + 4)
