"""An analysis as a figure for one column of a paper."""

import io
import textwrap
import threading
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from studio.listening.analysis.analysis import Analysis
from studio.listening.analysis.ratings import Ratings

WIDTH = 3.15  # inches: 80 mm, a column of the narrowest two-column layouts
_MAX_PIXELS = 30_000  # of height
_INK = "#3730a3"
_FILL = "#c7d2fe"
# DejaVu comes with matplotlib. The rest, where installed, give Japanese names their glyphs.
_FONTS = ("DejaVu Sans", "IPAexGothic", "IPAGothic", "Yu Gothic", "Hiragino Sans", "Noto Sans CJK JP")
_DRAWING = threading.Lock()  # matplotlib's settings are global


def figure_file(analysis: Analysis, extension: str) -> bytes:
    """Means with their intervals, over the spread of single ratings."""
    installed = font_manager.get_font_names()
    # Publishers refuse matplotlib's usual Type 3 fonts; type 42 is TrueType.
    style: Any = {"pdf.fonttype": 42, "font.size": 8, "font.family": [name for name in _FONTS if name in installed]}
    file = io.BytesIO()
    with _DRAWING, rc_context(style):
        figure = _draw(analysis)
        figure.savefig(file, format=extension, dpi=min(300, _MAX_PIXELS / figure.get_figheight()))
    return file.getvalue()


def _draw(analysis: Analysis) -> Figure:
    names = [textwrap.fill(name, 20, max_lines=6, placeholder="…") for name in analysis.systems]
    row_height = 0.2 + 0.11 * max(name.count("\n") for name in names)  # inches
    figure = Figure(figsize=(WIDTH, 0.7 + row_height * len(names)), layout="constrained")
    axes = figure.subplots()
    marks = _draw_scores(axes, analysis)
    figure.legend(list(marks.values()), list(marks), loc="outside upper center", ncols=2, frameon=False, fontsize=7)
    _draw_axes(axes, names, analysis.ratings)
    return figure


def _draw_scores(axes: Axes, analysis: Analysis) -> dict[str, Any]:
    """Draws a row for each system. Returns the marks for the legend, by their labels."""

    def column(name: str) -> np.ndarray:
        return np.array([getattr(summary, name) for summary in analysis.systems.values()], float)

    rows = np.arange(len(analysis.systems))
    box = axes.barh(rows, width=column("q3") - column("q1"), height=0.7, left=column("q1"), color=_FILL)
    axes.vlines(column("median"), rows - 0.35, rows + 0.35, color=_INK, linewidth=1.2)
    mean = column("mean")
    margins = [mean - column("ci_low"), column("ci_high") - mean]
    dots = axes.errorbar(mean, rows, xerr=margins, fmt="ok", markersize=3, linewidth=0.9, capsize=1.8)
    (tick,) = axes.plot([], [], "|", color=_INK, markersize=6, markeredgewidth=1.2)
    return {"Mean and 95% CI": dots, "Median and quartiles": (box, tick)}  # a legend draws a pair as one mark


def _draw_axes(axes: Axes, names: list[str], ratings: Ratings) -> None:
    scale = ratings.scale
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    quantity = "Advantage" if ratings.side_by_side else "Score"
    axes.set_xlabel(f"{quantity} ({ratings.kind.title})" if ratings.kind else quantity)
    axes.use_sticky_edges = False
    if scale.is_bounded:  # with room to spare, so that a median at an end of the scale shows
        spare = 0.04 * (scale.high - scale.low)
        axes.set_xlim(scale.low - spare, scale.high + spare)
    axes.locator_params(axis="x", nbins=7, steps=[1, 2, 5, 10], integer=scale.step >= 1)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", linewidth=0.4, color="0.85")
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "left"]].set_visible(False)
