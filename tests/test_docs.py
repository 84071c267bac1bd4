"""Every snippet of the manual runs, page by page, in an empty folder.

`python` blocks are run. A block whose first line is `# name.ext` is saved under that name instead. Lines of
`console` blocks that start with `$ bandit-abm` are run. Each line of an `output` block must have been printed.
A block with a guard for `__main__` is saved and run as a script.
"""

import re
import runpy
import shlex
import sys
from pathlib import Path
from types import ModuleType

import pytest

from bandit_abm.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if {"python", "console"} & dict(blocks(page)).keys()], ids=lambda page: page.stem
)
def test_snippets_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys, python):
    monkeypatch.chdir(tmp_path)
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
        elif kind == "python":
            exec(compile(text, page.name, "exec"), vars(module))
        elif kind == "console":
            for line in re.findall(r"^\$ bandit-abm (.*)", text.replace("\\\n", " "), re.MULTILINE):
                assert not app(shlex.split(line), standalone_mode=False)
        elif kind == "output":
            captured = capsys.readouterr()
            printed, notes = " ".join(captured.out.split()), notes + captured.err
            for line in text.splitlines():
                assert " ".join(line.split()) in printed
    assert "runs in the Mesa model" not in notes + capsys.readouterr().err


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_is_up_to_date():
    generate = runpy.run_path(str(ROOT / "docs" / "generate_reference.py"))["reference"]
    assert (ROOT / "docs" / "reference.md").read_text() == generate()
