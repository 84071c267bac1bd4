import numpy as np
import pandas as pd
import pytest

from bandit_abm import TestbedModel, compare, table
from bandit_abm.world.arms.table import pooled_prior


def totals(successes, trials):
    frame = pd.DataFrame({"arm": list("ABC"), "won": successes, "seen": trials})
    return table(frame, successes="won", trials="seen")


def drawn_means(spec, runs=4000):
    arms, rng = TestbedModel(population="random", arms=spec, rng=0).arms, np.random.default_rng(0)
    return np.array([arms.draw(rng) or arms.means.copy() for _ in range(runs)])


@pytest.mark.parametrize(
    ("successes", "prior"), [([1, 2, 0], (1, 9)), ([9, 8, 10], (9, 1)), ([5, 4, 6], (1, 1)), ([0, 0, 0], (1, 31))]
)
def test_the_prior_is_the_flattest_beta_with_the_pooled_rate(successes, prior):
    assert pooled_prior(totals(successes, [10, 10, 10]).data) == pytest.approx(prior)


def test_an_arm_with_ten_failures_is_not_the_favourite():
    means = drawn_means(totals([100, 200, 0], [10_000, 10_000, 10]))
    # C is Beta(1, 75.7), which passes B's 2% with probability 0.98 ** 75.7.
    assert (means.argmax(1) == 2).mean() == pytest.approx(0.217, abs=0.026)


def test_two_rows_that_agree_are_not_certain_and_many_rows_have_the_usual_error():
    thin = drawn_means(table(pd.DataFrame({"A": [5, 5], "B": [4, 4]}), columns="all"))
    # The table's variance is 1/3, so each mean is Student's t with 3 degrees of freedom, times 1/3.
    assert np.quantile(thin[:, 0], [0.25, 0.75]) == pytest.approx([5 - 0.765 / 3, 5 + 0.765 / 3], abs=0.04)
    assert 0.05 < (thin[:, 1] > thin[:, 0]).mean() < 0.15
    full = drawn_means(table(pd.DataFrame({"A": [4, 6] * 200, "B": [3, 5] * 200}), columns="all"))
    assert full.std(0) == pytest.approx([0.05, 0.05], rel=0.05)


def test_a_dataframe_gives_the_numbers_of_its_file_and_is_described(tmp_path, assert_twins):
    frame = pd.DataFrame({"page": list("ABABA"), "paid": [1.5, 2, 3, 7, None]})
    frame.to_csv(tmp_path / "log.csv", index=False)
    ours, files = (compare("ucb", 3, 20, arms=table(d), keep_agents=True) for d in (frame, tmp_path / "log.csv"))
    pd.testing.assert_frame_equal(ours.runs, files.runs, check_exact=True)
    assert_twins(ours, run=2)
    assert str(ours).startswith("Read DataFrame: a log with arm='page', reward='paid'.")
    assert "Skipped 1 row" in str(ours)
    assert TestbedModel(arms=frame).arms.names == ("A", "B")
