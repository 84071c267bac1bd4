"""What all figures share: colours that colour-blind readers can tell apart, and text that stays text."""

import io
import textwrap
import warnings
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

# Okabe and Ito's palette, without the yellow that is lost on white.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", ":", "-.")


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


def legend(owner: Any, handles: list[Any], labels: list[str], width: int, **placement: Any) -> None:
    """A legend whose labels wrap at `width` characters, and are never read as TeX."""
    wrapped = [textwrap.fill(label, width, max_lines=4, placeholder=" ...") for label in labels]
    made = owner.legend(handles, wrapped, frameon=False, **placement)
    for text in made.get_texts():
        text.set_parse_math(False)
    for line in made.get_lines():
        line.set_linewidth(2.5)


def caption(figure: Figure, runs: int, more: str = "", shown: int = 0, panels: int = 0) -> None:
    text = f"Mean of {runs:,} runs{more}" if runs > 1 else "One run"
    left_out = f". The first {shown} of {panels:,} panels" if shown < panels else ""
    figure.suptitle(text + left_out, x=0.99, ha="right", fontsize="small", color="#555555")


def image_bytes(figure: Figure, kind: str = "png") -> bytes:
    """The figure as a "png", "pdf" or "svg" file. It carries no date, so equal jobs give equal files."""
    buffer = io.BytesIO()
    metadata = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=kind, dpi=200, metadata=metadata)
    return buffer.getvalue()
