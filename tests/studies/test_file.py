from pathlib import Path

import numpy as np
import pytest

from bandit_abm import InputError, run_study
from bandit_abm.studies.run import Study

UCB = 'populations = ["ucb"]\n'
SWEPT = 'populations = ["ucb(c=$c)"]\n[sweep]\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (UCB + "stpes = 10", "unknown key 'stpes'. Did you mean 'steps'?"),
        (UCB + "[sweeep]\nc = [1]", "unknown key 'sweeep'. Did you mean 'sweep'?"),
        ('population = "ucb"', "unknown key 'population'. Did you mean 'populations'?"),
        ("runs = 10", "the key 'populations' is missing"),
        ("populations = []", "populations is empty"),
        ("[populations]", "populations is empty"),
        ('populations = "ucb"', "populations must be a list of texts"),
        ('populations = ["ucb", "ucb"]', "two populations have the label 'ucb'"),
        ('populations = ["ubc"]', "unknown agent 'ubc'"),
        ('[populations]\nours = "ucb"\nruns = 5', "runs is under [populations]. Move it above"),
        (UCB + 'runs = "many"', "runs must be a valid integer, not 'many'"),
        (UCB + "runs = 0", "runs must be at least 1"),
        (UCB + "agents = []", "agents is an empty list"),
        (UCB + 'agents = ["none.py"]', "cannot read the agents' file 'none.py'"),
        (UCB + 'metric = "regert"', "Did you mean 'regret'"),
        (UCB + 'metric = "consensus"', "needs a population of several agents"),
        (UCB + 'delay = "long"', "delay must be a whole number"),
        (UCB + "delay = [1, 2]", "delay must be one value, not [1, 2]. A list of values goes under [sweep]"),
        (UCB + "delay = 1\n[sweep]\ndelay = [2]", "delay is both fixed and swept"),
        (UCB + "[sweep]\nnum_arm = [2]", "sweep.num_arm is not used"),
        (UCB + "[sweep]\nsteps = [10, 20]", "sweep.steps: that name cannot be swept"),
        (UCB + "runs = 1\nruns = 2", "is not valid TOML: Cannot overwrite a value (at"),
        (SWEPT + "c = []", "sweep.c is an empty list"),
        (SWEPT + "c = 2", "sweep.c must be a valid list, not 2"),
        (SWEPT + "c = [1, 2, 1.0]", "sweep.c has 1.0 twice"),
        (SWEPT + "c = [1, 2020-01-01]", "sweep.c has datetime.date(2020, 1, 1), which is not a number"),
        (SWEPT + "c = [1, -1]", "c must be greater than or equal to 0"),
        (SWEPT + "cc = [1]", "$c has no values under [sweep]. Did you mean 'cc'?"),
        (SWEPT + "c = [1]\nruns = 5", "runs is under [sweep]. Move it above"),
        (SWEPT + "c = ['__import__(\"os\")']", "is not a plain value"),
        (SWEPT + "c = [1]\nnum_arms = [2, 0]", "ucb(c=1), num_arms=0: num_arms must be at least 1"),
        ('populations = ["ucb(c=$step)"]\n[sweep]\nstep = [1]', "sweep.step: that name cannot be swept"),
        ('populations = ["ucb(c=$c)", "ucb(c=2)"]\n[sweep]\nc = [1, 2]', "two settings have the label 'ucb(c=2)'"),
        (SWEPT + f"c = {list(range(100))}\ndelay = {list(range(51))}", "settings is 5,100, past the limit of 5,000"),
        ("runs = 10_000\nsteps = 50_000_000\n" + SWEPT + "c = [1, 2]", "pulls (settings x runs x steps x agents)"),
        ("runs = 10_000_000\n" + SWEPT + "c = [1, 2, 3, 4, 5, 6]", "rows in a table of results is 60,000,000"),
    ],
)
def test_a_mistake_is_one_line_that_names_it_before_any_work(text, message):
    Path("mine.toml").write_text(text)
    with pytest.raises(InputError) as raised:
        run_study("mine.toml")
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)
    assert not Path("results").exists()


def test_a_misspelt_name_points_to_the_shipped_study():
    with pytest.raises(InputError, match="Did you mean 'zollman'"):
        run_study("zolman")


def test_a_byte_order_mark_and_crlf_change_nothing():
    text = 'title = "Café"\n' + SWEPT + "c = [1, 2]\n"
    Path("unix.toml").write_bytes(text.encode())
    Path("windows.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Study("windows.toml").design == Study("unix.toml").design


def test_another_encoding_is_refused():
    Path("wide.toml").write_bytes(UCB.encode("utf-16"))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        Study("wide.toml")


def test_python_may_sweep_arrays_and_ranges():
    study = Study({"populations": ["ucb(c=$c)"], "sweep": {"c": np.linspace(0, 1, 2), "delay": range(1)}})
    assert [setting.values for setting in study.grid.settings] == [{"c": 0.0, "delay": 0}, {"c": 1.0, "delay": 0}]


def test_paths_start_from_the_study_file(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "log.csv").write_text("drug,cured\nold,0\nnew,1\nold,1\nnew,1\n")
    (folder / "pairs.csv").write_text("a,b\nb,c\n")
    (folder / "own.py").write_text("from bandit_abm import UCBAgent\nclass BesideAgent(UCBAgent): pass\n")
    keys = """populations = ["3*beside"]\nagents = ["own.py"]\narms = "table('log.csv')"\n"""
    (folder / "mine.toml").write_text(keys + "network = \"edges('pairs.csv')\"")
    plan = Study("project/mine.toml").grid.settings[0].job.config
    assert (plan.arms.values["names"], plan.wiring.num_edges) == (("old", "new"), 2)


def test_a_file_that_somebody_else_wrote_is_never_replaced():
    Path("report.html").write_text("mine")
    with pytest.raises(InputError, match="was not written by bandit-abm"):
        run_study("figure-2.2", out=".")
    assert [file.read_text() for file in Path().iterdir()] == ["mine"]


def test_a_windows_path_that_breaks_the_toml_gets_the_remedy():
    Path("mine.toml").write_text(r"""arms = "table('C:\Users\trial.csv')" """)
    with pytest.raises(InputError, match="Put text with backslashes in single quotes"):
        Study("mine.toml")
