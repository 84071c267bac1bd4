"""What all figures share: colours that colour-blind readers can tell apart, and text that stays text."""

import io
import sys
import textwrap
import warnings
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from bandit_abm.charts.fonts import use_fonts_that_fit

# Okabe and Ito's palette, without the yellow that is lost on white.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", ":", "-.")


class ShownOnce(Figure):
    """A notebook shows a cell's value, and then every figure that is still open. So this one closes once shown."""

    def _repr_html_(self) -> str | None:
        from matplotlib import pyplot

        if "inline" in pyplot.get_backend():
            pyplot.close(self)
        return super()._repr_html_()  # type: ignore[misc]


def showable(**settings: Any) -> Figure:
    """Through pyplot, a notebook or plt.show() displays a figure. Elsewhere that would only cost time."""
    if "matplotlib.pyplot" in sys.modules or "ipykernel" in sys.modules:
        from matplotlib import pyplot

        return pyplot.figure(FigureClass=ShownOnce, **settings)
    return Figure(**settings)


def wrapped(text: str, width: int, lines: int = 3) -> str:
    return textwrap.fill(text, width, max_lines=lines, placeholder=" ...")


def line_style(index: int) -> dict[str, str]:
    return {"color": COLORS[index % len(COLORS)], "linestyle": DASHES[index // len(COLORS) % len(DASHES)]}


def tidy(ax: Any) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e6e6e6", linewidth=0.6)
    ax.set_axisbelow(True)


def step_axis(ax: Any, logx: bool) -> None:
    ax.set(xlabel="Step", xscale="log" if logx else "linear")
    ax.margins(x=0)
    if not logx:
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=True))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        ax.set_xlim(left=0)


def stack(ax: Any, steps: Any, shares: Any, colors: list[str], title: str, logx: bool) -> list[Any]:
    """Shares that add up to 1, one on another. Returns their areas."""
    areas = ax.stackplot(steps, *shares, colors=colors, alpha=0.85, linewidth=0)
    ax.set_title(wrapped(title, 40), fontsize="medium", parse_math=False)
    ax.set_ylim(0, 1)
    ax.spines[["top", "right"]].set_visible(False)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    step_axis(ax, logx)
    return areas


def legend(owner: Any, handles: list[Any], labels: list[str], width: int, **placement: Any) -> None:
    """A legend whose labels wrap at `width` characters, and are never read as TeX."""
    made = owner.legend(handles, [wrapped(label, width, 4) for label in labels], frameon=False, **placement)
    for text in made.get_texts():
        text.set_parse_math(False)
    for line in made.get_lines():
        line.set_linewidth(2.5)


def finished(figure: Figure, runs: int, more: str = "", shown: int = 0, panels: int = 0) -> Figure:
    """With its caption, and fonts for all of its text."""
    text = f"Mean of {runs:,} runs{more}" if runs > 1 else "One run"
    left_out = f". The first {shown} of {panels:,} panels" if shown < panels else ""
    figure.suptitle(text + left_out, x=0.99, ha="right", fontsize="small", color="#555555")
    use_fonts_that_fit(figure)
    return figure


def image_bytes(figure: Figure, kind: str = "png") -> bytes:
    """The figure as a "png", "pdf" or "svg" file. It carries no date, so equal jobs give equal files."""
    buffer = io.BytesIO()
    metadata = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=kind, dpi=200, metadata=metadata)
    return buffer.getvalue()
