"""Every snippet and command of the manual runs, page by page, in a folder that holds only `examples/`.

`python` blocks are run. A block whose first line is `# name.ext` is saved under that name instead. Lines of
`console` blocks that start with `$` are run. Each line of an `output` block must have been printed.
A block with a guard for `__main__` is saved and run as a script. Any other command must be in `NOT_RUN_HERE`.
"""

import re
import runpy
import shlex
import shutil
import sys
import tomllib
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest
from typer.main import get_command

from bandit_abm import BanditAgent, __version__
from bandit_abm.cli import app
from bandit_abm.dashboard.tab import Tab
from bandit_abm.spec.registry import is_builtin

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
COMMAND = r"(?:bandit-abm|uv|pip|python|pytest|solara|dask|git) "
SHIPPED = "|".join(re.escape(file.stem) for file in (ROOT / "bandit_abm/studies/shipped").glob("*.toml"))
# What runs each of the other commands, or why nothing can. The options of ours and of Dask's are still checked.
NOT_RUN_HERE = {
    r"pip install uv|uv run pytest -n 2 --dist loadfile": ".ci/run, which starts these very tests",
    r"pip install (\.|'\.\[cluster\]')": ".ci/run, with uv as the installer",
    r"(uv run|python) run\.py": "cli/test_commands.py",
    r"(uv run|python) server\.py": "dashboard/conftest.py",
    r"solara run (server|app)\.py": "dashboard/test_serving.py",
    rf"bandit-abm study ({SHIPPED})": "studies/test_shipped.py, at a small size",
    r"(uv run )?python docs/generate_reference\.py > .*": "test_the_reference_is_up_to_date, without writing",
    r"(bandit-abm|dask) .*10\.0\.0\.5.*": "it needs other machines; studies/test_cluster.py has a local cluster",
    r"(uv run --group benchmarks|python) benchmarks/\w+\.py": "it takes minutes, and an idle machine",
    r"bandit-abm \w+ .*\.\.\..*|bandit-abm( \w+)?( --help| --version)?|uv run( python)?|solara run": "no whole job",
}


def blocks(page):
    return BLOCK.findall(page.read_text())


def lines(text):
    """Commands, with continued lines joined and comments cut."""
    joined = re.sub(r"\\\n|\n +(?=\[)", " ", text)
    return [part.strip() for line in joined.splitlines() for part in line.split("  # ")[0].split(" && ")]


def options_of(program, verb):
    if program == "dask":
        command = import_module(f"distributed.cli.dask_{verb}").main
    else:
        command = get_command(app).commands[verb]
    return {"--help", *(name for option in command.params for name in [*option.opts, *option.secondary_opts])}


def serve_one_step(start, port, announce):
    """Stands in for the server, which would never return. dashboard/test_serving.py starts real ones."""
    tab = Tab(start)
    assert tab.problem == tab.advance(1)["frame"]["error"] == ""


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"python", "console", "output"} & dict(blocks(page)).keys()],
    ids=lambda page: page.stem,
)
def test_snippets_run_compiled_and_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys, python):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setattr("bandit_abm.dashboard.server.serve", serve_one_step)
    module = ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", module)
    notes = ""
    for kind, text in blocks(page):
        if file := re.match(r"# ([\w-]+\.\w+)\n", text):
            Path(file[1]).write_text(text[file.end() :])
        elif kind == "python" and "__main__" in text:
            Path("script.py").write_text(text)
            done = python("script.py", timeout=120)
            assert done.returncode == 0 and done.stdout, done.stderr
            notes += done.stderr
        elif kind == "python":
            exec(compile(text, page.name, "exec"), vars(module))
        elif kind == "console":
            for line in filter(None, lines(text)):
                assert line.startswith("$ bandit-abm "), "a console block holds only our own commands"
                assert not app(shlex.split(line)[2:], standalone_mode=False)
        elif kind == "output":
            captured = capsys.readouterr()
            printed, notes = " ".join(captured.out.split()), notes + captured.err
            for line in text.splitlines():
                assert " ".join(line.split()) in printed
    assert not re.findall(r"note: .* runs in .*", notes + capsys.readouterr().err)


@each_page
def test_every_other_command_is_accounted_for_and_has_real_options(page):
    found = re.findall(r"`([^`]+)`", " ".join(BLOCK.sub("", page.read_text()).split()))
    found += [line for kind, text in blocks(page) if kind not in ("console", "python") for line in lines(text)]
    for command in [line.removeprefix("$ ") for line in found if re.match(rf"(\$ )?{COMMAND}", line)]:
        assert any(re.fullmatch(pattern, command) for pattern in NOT_RUN_HERE), f"nothing runs {command}"
        program, verb, *_ = command.split()
        if program in ("bandit-abm", "dask") and not verb.startswith("-"):
            assert set(re.findall(r"--[\w-]+", command)) <= options_of(program, verb), command
        for script in re.findall(r"\b(?:benchmarks|docs)/\w+\.py", command):
            assert (ROOT / script).exists()


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", BLOCK.sub("", file.read_text()), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_is_up_to_date():
    generate = runpy.run_path(str(ROOT / "docs" / "generate_reference.py"))["reference"]
    assert (ROOT / "docs" / "reference.md").read_text() == generate()


def test_the_readme_counts_the_rules_and_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert f"**{sum(map(is_builtin, BanditAgent.registry.values()))} rules" in readme
    assert [page for page in MANUAL if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_the_package_its_metadata_and_the_changelog_have_one_version():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    latest = re.search(r"^## (\d\S*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert __version__ == declared == latest
