import warnings

import matplotlib as mpl
import pytest
from fontTools.ttLib import TTFont
from matplotlib import font_manager

from bandit_abm import compare
from bandit_abm.charts import fonts


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Installs one font, which has the letter 甲 and not 乙."""
    font = TTFont(font_manager.findfont("DejaVu Sans"))
    for table in filter(lambda table: table.isUnicode(), font["cmap"].tables):
        table.cmap[ord("甲")] = "A"
    for record in font["name"].names:
        if record.nameID in (1, 16):
            record.string = "Made Up"
    font.save(tmp_path / "made-up.ttf")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(tmp_path / "made-up.ttf")])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    with mpl.rc_context():
        yield
    fonts.families_for.cache_clear()


def test_a_letter_is_drawn_in_an_installed_font_that_has_it_or_else_reported(installed, capsys):
    figure = compare({"甲": "ucb"}, 2, 5).plot("regret")
    figure.axes[0].legend()
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each box
        figure.draw_without_rendering()
    assert not capsys.readouterr().err
    compare({"甲乙": "ucb"}, 2, 5).plot("regret")
    assert "no installed font has '乙'" in capsys.readouterr().err
