"""How often `evaluate`'s 95% intervals hold the truth, over many made-up logs of three arms.

The truth is a rule's mean reward in live runs of as many steps as it matched. Give the number of logs, and then the
names of some cases, to measure fewer.
"""

import sys

import numpy as np
import pandas as pd
from timing import print_table

from bandit_abm import Arms, BernoulliArms, ContextualArms, InputError, PerArm, Spec, compare, evaluate

ROWS, LOGS, LIVE_RUNS = 10_000, 400, 20_000
RULES = ["random", "greedy", "epsilon_greedy", "ucb", "thompson", "lin_ucb"]
COMMON, CLICKS, BUYERS = np.array([[0.3, 0.4, 0.5], [0.005, 0.01, 0.015], [0.015, 0.02, 0.025]])
BY_DEVICE = np.array([[0.5, 0.4, 0.2], [0.25, 0.4, 0.6]])
SPEND, SQUARED_SPEND = np.exp(3.5), np.exp(8)  # the means of lognormal(3, 1), and of its square
EVEN, FLOOR, BATCH = np.full(3, 1 / 3), 0.02, 100


class ShopArms(Arms):
    family = "gaussian"
    sd: PerArm = np.sqrt(BUYERS * SQUARED_SPEND - (BUYERS * SPEND) ** 2).tolist()

    def pay(self, arm, rng):
        return np.exp(3 + rng.standard_normal()) if rng.random() < self.means[arm] / SPEND else 0.0


class DeviceArms(ContextualArms, BernoulliArms):
    def draw_context(self, rng):
        return np.array([1.0 * (rng.random() < 0.5)])

    def means_given(self, context):
        return BY_DEVICE[int(context[1])].copy()


def logged(rng, shares, means, rows=ROWS):
    """`shares` and `means` have an entry for each arm, or a row of them for each row of the log."""
    shares, means, each = np.broadcast_to(shares, (rows, 3)), np.broadcast_to(means, (rows, 3)), np.arange(rows)
    arms = (rng.random((rows, 1)) > shares.cumsum(1)[:, :2]).sum(1)
    return pd.DataFrame({"arm": arms, "reward": 1.0 * (rng.random(rows) < means[each, arms]), "p": shares[each, arms]})


def by_thompson(rng):
    wins, losses, batches = np.ones(3), np.ones(3), []
    for _ in range(ROWS // BATCH):
        best = np.bincount(rng.beta(wins, losses, (200, 3)).argmax(1), minlength=3) / 200
        batches.append(batch := logged(rng, FLOOR + (1 - 3 * FLOOR) * best, COMMON, BATCH))
        wins += np.bincount(batch.arm, batch.reward, 3)
        losses += np.bincount(batch.arm, 1 - batch.reward, 3)
    return pd.concat(batches, ignore_index=True)


def by_device(rng):
    phone = rng.integers(2, size=ROWS)
    return logged(rng, np.array([[0.6, 0.2, 0.2], [0.2, 0.2, 0.6]])[phone], BY_DEVICE[phone]).assign(phone=phone)


def of_revenue(rng):
    log = logged(rng, EVEN, BUYERS)
    return log.assign(reward=log.reward * rng.lognormal(3, 1, ROWS))


# How a log is made, its live arms, and its least propensity.
CASES = {
    "even": (lambda rng: logged(rng, EVEN, COMMON), Spec(BernoulliArms, means=COMMON), 1 / 3),
    "90/5/5": (lambda rng: logged(rng, [0.9, 0.05, 0.05], COMMON), Spec(BernoulliArms, means=COMMON), 0.05),
    "thompson": (by_thompson, Spec(BernoulliArms, means=COMMON), FLOOR),
    "contexts": (by_device, Spec(DeviceArms), 0.2),
    "clicks": (lambda rng: logged(rng, EVEN, CLICKS), Spec(BernoulliArms, means=CLICKS), 1 / 3),
    "revenue": (of_revenue, Spec(ShopArms, means=BUYERS * SPEND), 1 / 3),
}


def row_of(case, logs):
    """For each rule: its coverage, and its mean half-width. Then how often all the differences held together."""
    make, arms, least = CASES[case]
    live = compare(RULES, LIVE_RUNS, round(ROWS * least), workers=1, arms=arms).summary
    truth, found, together = live.set_index("population").reward[RULES], [], []
    for seed in range(logs):
        log = make(np.random.default_rng(seed))
        context = "phone" if "phone" in log else None
        try:
            evaluation = evaluate(RULES, log, propensity="p", context=context, seed=seed, workers=1)
        except InputError:  # as one sound log in 1,000 is
            continue
        found.append(evaluation.summary.dropna())
        pairs = evaluation.differences().dropna()
        together.append((pairs.a.map(truth) - pairs.b.map(truth)).between(pairs.low, pairs.high).all())
    table = pd.concat(found)
    table["held"] = table.rule.map(truth).between(table.low, table.high)
    means = table.assign(reach=(table.high - table.low) / 2).groupby("rule").mean().loc[RULES]
    cells = [f"{each.held:.1%} (±{each.reach:.2g})" for each in means.itertuples()]
    return [case, *cells, f"{np.mean(together):.1%}", f"{table.rule.value_counts().min() / logs:.1%}"]


def main(logs=LOGS, *cases):
    rows = (row_of(case, int(logs)) for case in cases or CASES)
    print_table(["log", *RULES, "all differences", "given an interval"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
