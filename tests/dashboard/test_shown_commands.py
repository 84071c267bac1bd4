"""The command under each view, as shells and `bandit-abm` read it."""

import json
import os
import shlex
import subprocess
import sys
from shutil import which

import pytest

from bandit_abm.cli import app
from bandit_abm.dashboard.presets import PRESETS
from bandit_abm.dashboard.tab import Start, Tab
from bandit_abm.experiments import repeat
from bandit_abm.experiments.compare import plan

AWKWARD = [
    "ucb(label='$5 off!')",
    'ucb(label="it\'s `x`")',
    "ucb(label='“a” \u2018b\u2019')",
    r"t('a\b.csv')",
    "1,2",
    "-1.5",
]


def shown_commands():
    tab = Tab(Start())
    views = [tab.preset(name) for name in PRESETS]
    return [each[view]["command"] for each in views for view in ("scene", "form")]


@pytest.mark.parametrize(("shell", "system"), [("bash", "Linux"), ("zsh", "Darwin"), ("pwsh", "Windows")])
def test_a_shell_hands_over_every_word_as_it_is(shell, system, tmp_path, monkeypatch):
    if not which(shell):
        pytest.skip(f"{shell} is not on the PATH")
    words = [shlex.split(command)[1:] for command in shown_commands()] + [["compare", *AWKWARD]]
    monkeypatch.setattr("platform.system", lambda: system)
    script = "\n".join([*shown_commands(), repeat.command("compare", AWKWARD, {})])
    program = tmp_path / "bandit-abm"
    program.write_text(f"#!{sys.executable} -S\nimport json, sys\nprint(json.dumps(sys.argv[1:]))\n")
    program.chmod(0o755)
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env = os.environ | quiet | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "HOME": str(tmp_path)}
    output = subprocess.check_output([shell, "-c", script], env=env, text=True, timeout=60)
    assert list(map(json.loads, output.splitlines())) == words


@pytest.mark.parametrize(
    "arguments",
    [
        *(preset.arguments for preset in PRESETS.values()),
        {"population": "3*ucb(label='mine')", "delay": 1e3, "mean_reward": -1, "stop_at": 9},
    ],
)
def test_the_command_is_accepted_and_names_the_populations_as_the_page_does(arguments, monkeypatch):
    tab, names = Tab(Start(arguments)), []
    tab.ask("runs", "50")  # a complete network of 60 is past the page's limit at the usual 1,000
    form = tab.ask("together", "True")["form"]

    def carry_out(populations, settings, *_):
        names.extend(plan(populations, **settings))

    monkeypatch.setattr("bandit_abm.cli.compare.carry_out", carry_out)
    app(shlex.split(form["command"])[1:], standalone_mode=False)
    assert names == form["planned"] != []
