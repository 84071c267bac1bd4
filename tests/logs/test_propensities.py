import re

import numpy as np
import pandas as pd
import pytest

from bandit_abm import InputError, evaluate
from bandit_abm.data.log import Log
from bandit_abm.logs.propensities import propensities


def test_a_replaced_arm_is_refused_with_the_rows_that_could_be_evaluated(uneven_log):
    log = uneven_log([0.1, 0.6], [0.5, 0.5], 4000)
    log.loc[2000:, "arm"] *= 2
    with pytest.raises(InputError, match=r"arm [12] is shown 0 times in 400, but its propensity is 0\.5") as refusal:
        evaluate("thompson", log, propensity="p")
    spans = np.array(re.findall(r"(\d+) to (\d+)", str(refusal.value).replace(",", "").split("own:")[1]), int)
    assert spans.ravel() == pytest.approx([1, 2000, 2001, 4000], abs=10)
    for first, last in spans:
        evaluate("random", log[first - 1 : last], propensity="p")


@pytest.mark.parametrize(("shares", "logged"), [([0.9, 0.1], 0.9), ([0.525, 0.475], 0.5)])
def test_propensities_that_the_counts_belie_are_refused(uneven_log, shares, logged):
    with pytest.raises(InputError, match=r"arm 1 is shown .*propensities are wrong.*No stretch"):
        evaluate("random", uneven_log([0.5, 0.3], shares, 20_000).assign(p=logged), propensity="p")


@pytest.mark.parametrize("context", ["device", "age", ["day", "night"]], ids=str)
def test_shares_that_depend_on_the_context_need_their_true_propensities(context):
    rng = np.random.default_rng(0)
    age, day, night = rng.normal(size=4000), rng.integers(2, size=4000), rng.integers(2, size=4000)
    # Neither a line in age nor day or night alone shows the dependence.
    usual = 1 * (abs(age) > 0.6745) if context == "age" else day ^ night
    strays = rng.random(4000) < 0.1
    log = pd.DataFrame({"arm": usual ^ strays, "reward": 1 - strays, "p": np.where(strays, 0.1, 0.9)})
    log = log.assign(age=age, day=day, night=night, device=np.take(["desk", "phone"], usual))
    with pytest.raises(InputError, match=r"shares depend on .*propensity="):
        evaluate("random", log, context=context)
    with pytest.raises(InputError, match="in rows that are alike in"):
        evaluate("random", log.assign(p=0.5), context=context, propensity="p")
    assert evaluate("random", log, context=context, propensity="p").summary.reward[0] == pytest.approx(0.5, abs=0.05)


def test_without_propensities_one_late_arm_among_many_is_refused(even_log):
    log = even_log([0.5] * 100, 10_000)
    with pytest.raises(InputError, match="shares change"):
        evaluate("random", log[(log.arm > 0) | (log.index > 5000)])


@pytest.mark.parametrize("is_named", [True, False])
def test_sound_logs_are_seldom_refused(is_named):
    rng, shares, refused = np.random.default_rng(0), np.array([0.6, 0.3, 0.09, 0.01]), 0
    for _ in range(300):
        arms = rng.choice(4, 2000, p=shares)
        contexts = np.column_stack([np.ones(2000), rng.normal(size=2000), rng.random(2000) < 0.002])
        log = Log(list("abcd"), arms, np.zeros(2000), contexts, ("age", "rare"), rows=np.arange(2000))
        log.columns = {"propensity": pd.DataFrame(shares[arms])} if is_named else {}
        try:
            propensities(log)
        except InputError:
            refused += 1
    assert refused <= 2
