import pandas as pd
import pytest

from bandit_abm import InputError, compare, load_study, run_study
from bandit_abm.engine import details
from bandit_abm.studies.run import Study

WORLD = {"runs": 20, "steps": 60, "arms": "bernoulli([0.2, 0.8])"}


def test_a_report_gives_the_price_from_what_is_stored(monkeypatch):
    expected = compare(["thompson", "random"], **WORLD)
    price = expected.verdict().splitlines()[-1].strip()
    Study(WORLD | {"populations": ["thompson"]}).simulate()  # whose part has no estimates yet
    Study(keys := WORLD | {"populations": ["thompson", "random"]}).simulate()
    monkeypatch.setattr(details, "replayed", None)
    folder = run_study(keys | {"curve": "regret", "logy": True, "bound": True}).folder
    assert price.replace("'", "&#39;") in (folder / "report.html").read_text("utf-8")
    for table in (load_study(folder).estimates, pd.read_csv(folder / "estimates.csv", dtype={"arm_name": str})):
        pd.testing.assert_frame_equal(table, expected.estimates())


def test_a_sweep_is_priced_on_its_fresh_runs_or_when_asked_in_every_setting(simulated):
    keys = WORLD | {"populations": ["ucb(c=$power)", "random"], "sweep": {"power": [0.5, 2]}}
    fresh = compare("random", seed=1, **WORLD).estimates()
    assert list(simulated(keys).estimates.bias[2:]) == list(fresh.bias)
    assert list(simulated(keys | {"estimates": True}).estimates.swept_power[:4]) == [0.5, 0.5, 2, 2]


def test_a_sweep_ranks_those_that_never_stop_last():
    keys = {"populations": ["random(until=peek(every=$every, alpha=$alpha))"], "metric": "stopped_at"}
    write_up = Study(WORLD | keys | {"sweep": {"every": [100, 50, 30], "alpha": [0.1, 0.2]}}).simulate()
    table = write_up.sections[0].ranked
    assert list(write_up.result.summary.sort_values("rank").every) == [30, 30, 50, 50, 100, 100]
    assert {"stopped at", "stopped", "shipped best"} < set(table) and table["stopped at"].iloc[-1] == ""


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metric": "stopped"}, "needs a rule that stops"),
        ({"estimates": True, "drift": "random_walk"}, "with drift"),
        ({"bound": True}, "each run draws"),
    ],
)
def test_what_has_no_meaning_is_refused_before_any_work(keys, message):
    with pytest.raises(InputError, match=message):
        Study({"populations": ["ucb"]} | keys)
