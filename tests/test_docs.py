"""The manual: its code runs and makes its figures, its links lead somewhere, and its site builds.

docs/snippets.py says how a page is run. Any command outside a `console` block must be in `NOT_RUN_HERE`.
"""

import re
import runpy
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from typer.main import get_command

import bandit_abm
from bandit_abm import BanditAgent, __version__
from bandit_abm.cli import app
from bandit_abm.dashboard.tab import Tab
from bandit_abm.spec.registry import is_builtin

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
MANUAL = sorted({*DOCS.rglob("*.md")} - {DOCS / "index.md", DOCS / "changelog.md"})  # these two only include others
GUIDE = [DOCS / "tutorial.md", *DOCS.glob("guide/*.md")]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.stem}")

BLOCK, blocks, lines, images, run = map(
    runpy.run_path(str(DOCS / "snippets.py")).get, ("BLOCK", "blocks", "lines", "images", "run")
)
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
    r"uv run python docs/make_figures\.py": "test_snippets_run_compiled..., without writing",
    r"uv run sphinx-build -W docs site": "test_the_site_builds...",
    r"(bandit-abm|dask) .*10\.0\.0\.5.*": "it needs other machines; studies/test_cluster.py has a local cluster",
    r"(uv run --group benchmarks|python) benchmarks/\w+\.py": "it takes minutes, and an idle machine",
    r"bandit-abm \w+ .*\.\.\..*|bandit-abm( \w+)?( --help| --version)?|uv run( python)?|solara run": "no whole job",
}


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
    Path("page.png").touch()  # its picture takes a browser


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"python", "console", "output"} & dict(blocks(page)).keys()],
    ids=lambda page: f"{page.parent.name}/{page.stem}",
)
def test_snippets_run_compiled_and_make_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert not run(page, serve_one_step)
    assert not re.findall(r"note: .* runs in .*", capsys.readouterr().err)
    made = {file.name for file in tmp_path.rglob("*.png")}
    assert {image.name for image in images(page)} <= made


def test_each_page_for_newcomers_has_a_small_figure_and_no_figure_is_idle():
    assert [page.name for page in [*GUIDE, *DOCS.glob("gallery/*.md")] if not images(page)] == []
    shown = {image for page in PAGES for image in images(page)}
    assert shown == set(DOCS.glob("images/*")) and max(image.stat().st_size for image in shown) < 80_000


def test_the_tutorial_and_the_guide_take_under_an_hour_at_150_words_a_minute():
    assert sum(len(re.findall(r"\S*\w\S*", page.read_text())) for page in GUIDE) < 60 * 150


def test_the_site_builds_strictly_needs_no_network_and_has_every_public_name(python, tmp_path):
    done = python("-m", "sphinx", "-W", "-q", DOCS, "site")
    assert done.returncode == 0, done.stderr
    for page in (tmp_path / "site").rglob("*.html"):
        assert not re.findall(r'<(?:script|link|img)[^>]*"(?:https?:)?//', page.read_text()), page.name
    api = BeautifulSoup((tmp_path / "site/reference/api.html").read_text(), "html.parser")
    for name in bandit_abm.__all__:
        entry = api.find(id=re.compile(rf"^bandit_abm\.(spec\.fields\.)?{name}$"))
        assert entry and len(entry.find_next_sibling("dd").text.split()) > 3, name
    assert "stationari" in (tmp_path / "site/searchindex.js").read_text()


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
    generate = runpy.run_path(str(DOCS / "generate_reference.py"))["reference"]
    assert (DOCS / "reference" / "rules.md").read_text() == generate()


def test_the_readme_counts_the_rules_and_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert f"**{sum(map(is_builtin, BanditAgent.registry.values()))} rules" in readme
    assert [page for page in MANUAL if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_the_package_its_metadata_and_the_changelog_have_one_version():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    latest = re.search(r"^## (\d\S*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert __version__ == declared == latest
