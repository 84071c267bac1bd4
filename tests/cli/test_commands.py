import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from bandit_abm import __version__, cli, compare

ROOT = Path(__file__).parents[2]
SMALL = ["--runs", "5", "--steps", "20"]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process. Gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)
    before = signal.getsignal(signal.SIGINT)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["bandit-abm", *words])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, *capsys.readouterr()

    yield run
    signal.signal(signal.SIGINT, before)


def test_the_main_job(python, tmp_path):
    done = python(str(ROOT / "run.py"))
    assert done.returncode == 0 and all(line.startswith("Compiling for") for line in done.stderr.splitlines())
    assert len(pd.read_csv(tmp_path / "results/compare-1/estimates.csv")) == 30
    assert "thompson is the best" in done.stdout
    folder = tmp_path / "results" / "compare-1"
    saved = pd.read_csv(folder / "summary.csv")
    pd.testing.assert_frame_equal(saved, compare().summary, rtol=1e-12)
    assert (len(pd.read_csv(folder / "curves.csv")), len(pd.read_csv(folder / "runs.csv"))) == (3000, 6000)
    assert (folder / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_the_version_is_shown(command):
    assert command("--version") == (0, f"bandit-abm {__version__}\n", "")


def test_the_saved_command_repeats_the_job(command, tmp_path):
    world = ["--arms", "bernoulli({'$a': 0.2, \"b's\": 0.5})", "--network", "cycle", "--delay", "2", "--seed", "7"]
    assert command("compare", "3*ucb", "3*random", *SMALL, *world, "--keep-agents", "--out", "a")[0] == 0
    again = shlex.split(json.loads((tmp_path / "a" / "job.json").read_text())["command"])
    assert command(*again[1:], "--out", "b")[0] == 0
    first, second = ({file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in "ab")
    assert first == second and {"agents.csv", "gains.csv"} < set(first)


@pytest.mark.parametrize(
    ("words", "quick", "saved", "said"),
    [
        (["ucb"], 100, ["arms", "estimates"], ""),
        (["ucb"], 99, [], "add --estimates"),
        (["ucb", "--estimates"], 0, ["arms", "estimates"], ""),
        (["ucb", "random"], 0, ["arms", "estimates"], "The price"),
        (["ucb", "random", "--drift", "random_walk"], 200, ["arms"], "There is no estimates.csv: with drift"),
    ],
)
def test_estimates_are_saved_where_they_are_cheap_needed_or_asked_for(command, monkeypatch, words, quick, saved, said):
    monkeypatch.setattr(sys.modules["bandit_abm.cli.compare"], "QUICK_PULLS", quick)
    monkeypatch.setattr("bandit_abm.charts.style.image_bytes", lambda figure, kind: b"")
    status, out, _ = command("compare", *words, *SMALL, "--out", "out")
    assert status == 0 and said in out
    assert [name for name in ("arms", "estimates") if Path("out", f"{name}.csv").exists()] == saved


def test_the_figure_takes_the_options_of_plot(command):
    options = ["--plot", "regret", "--logy", "--band", "runs", "--bound", "--figure", "svg", "--out", "out"]
    assert command("compare", "ucb", *SMALL, *options)[0] == 2 and not Path("out").exists()
    assert command("compare", "ucb", *SMALL, *options, "--arms", "bernoulli([0.2, 0.8])")[0] == 0
    assert all(words in Path("out/figure.svg").read_text() for words in ("Robbins", "middle 90%", "10^{"))
    assert "--plot regret --logy --band runs --bound" in Path("out/job.json").read_text()


def test_a_table_is_described_before_the_run(command, tmp_path):
    (tmp_path / "log.csv").write_text("Page;Bought\n" + "=old;0\n[b]new;1\n[b]new;0\n=old;\n" * 5)
    status, out, _ = command("compare", "thompson", "random", *SMALL, "--arms", "table('log.csv')", "--out", "out")
    assert status == 0
    assert out.index("[b]new") < out.index("One step is one visitor") < out.index("Extra successes in 20 visitors")
    assert set(pd.read_csv(tmp_path / "out" / "pulls.csv").arm_name) == {"'=old", "[b]new"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["thomson"], "Did you mean 'thompson'?"),
        (["epsilon_greedy(epsilon=2)"], "epsilon must be"),
        (["--std-dev", "nan"], "std_dev must be a finite number"),
        (["--num-arms", "0"], "num_arms must be at least 1"),
        (["--steps", "0"], "steps must be at least 1"),
        (["--runs", "999999999"], "past the limit"),
        (["--out", "file/inside"], "cannot write to the folder"),
        (["--out", "file"], "cannot write to the folder"),
        (["--arms", "table('missing.csv')"], "missing.csv"),
        (["--agents", "missing.py"], "cannot read the agents' file"),
        (["--agents", "file"], "file, line 1: NameError"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(command, tmp_path, words, message):
    (tmp_path / "file").write_text("oops")
    status, out, err = command("compare", *words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("error: ") and message in err
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_users_file_is_listed_and_compared(command):
    agents = ["--agents", str(ROOT / "examples" / "my_agents.py")]
    listed = command("list", *agents)[1]
    for text in ("win_stay(patience=3)", "ucb(c=2, ", "its own pulls only", "random_walk(sd=0.01)", "small_world"):
        assert text in listed
    status, out, err = command("compare", "win_stay", "ucb", "--arms", "laplace", *SMALL, *agents)
    assert (status, err) == (0, "") and "win_stay" in out


def test_a_mistake_in_a_users_rule_names_its_line(command, tmp_path):
    source = "from bandit_abm import *\nclass BrokenAgent(BanditAgent):\n    def choose(self, rng):\n        1 / 0\n"
    (tmp_path / "broken.py").write_text(source)
    status, _, err = command("compare", "broken", "--agents", "broken.py")
    assert (status, err) == (1, "error: broken.py, line 4: ZeroDivisionError: division by zero\n")


def test_ctrl_c_stops_cleanly(tmp_path):
    (tmp_path / "data.csv").write_text("a,b\n0,1\n1,1\n0,0\n")
    words = [sys.executable, ROOT / "run.py", "--arms", "table('data.csv', columns='all')", "--steps", "100000000"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        job.stdout.readline()
        job.send_signal(signal.SIGINT)
        assert (job.communicate(timeout=60)[1], job.returncode) == ("Stopped.\n", 130)
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_results_are_saved_though_nobody_reads_the_output(tmp_path):
    with subprocess.Popen([sys.executable, ROOT / "run.py", *SMALL], cwd=tmp_path, stdout=subprocess.PIPE) as job:
        job.stdout.close()
    assert job.returncode == 0
    assert (tmp_path / "results" / "compare-1" / "summary.csv").exists()


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("def choose(self, rng): return 99", "choose returned 99"),
        ("def choose(self, rng): return self.best(self.values * float('nan'), rng)", "is NaN"),
        ("def choice_probabilities(self): return self.values + 1", "adding up to 1"),
    ],
)
def test_a_bad_answer_from_a_users_rule_gets_one_message(command, tmp_path, method, message):
    (tmp_path / "mine.py").write_text(
        f"from bandit_abm import BanditAgent\nclass AmissAgent(BanditAgent):\n    {method}"
    )
    status, _, errors = command("compare", "amiss", "--agents", "mine.py", *SMALL)
    assert status == 2 and message in errors and "AmissAgent" in errors and errors.count("\n") == 1


@pytest.mark.parametrize(
    "words", ["fit random log.csv --arm left --arm=right", "compare --runs 5 --steps 5 --runs 6"], ids=str
)
def test_an_option_of_one_value_may_not_be_given_twice(command, words):
    status, _, errors = command(*words.split())
    assert status == 2 and "takes one value, and is given 2 times" in errors


def test_a_file_s_name_may_start_with_a_tilde(command):
    Path("~res.csv").write_text("arm,reward\na,1\nb,0\n")
    assert command("allocate", "greedy", "~res.csv", "--arms", "a", "--arms", "b")[0] == 0
    for words in (["allocate", "greedy", "~gone.csv"], ["study", "~gone.toml"]):
        status, _, errors = command(*words)
        assert status == 2 and "~gone" in errors
