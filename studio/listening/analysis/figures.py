"""An analysis as a figure for one column of a paper."""

import io
import textwrap
import threading
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure

from studio.listening.analysis.analysis import Analysis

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
        figure = draw(analysis)
        figure.savefig(file, format=extension, dpi=min(300, _MAX_PIXELS / figure.get_figheight()))
    return file.getvalue()


def draw(analysis: Analysis) -> Figure:
    names = [textwrap.fill(name, 20, max_lines=6, placeholder="…") for name in analysis.systems]
    rows = np.arange(len(names))
    pitch = 0.2 + 0.11 * max(name.count("\n") for name in names)
    mean, low, high, q1, median, q3 = (
        np.array([getattr(each, figure) for each in analysis.systems.values()], float)
        for figure in ("mean", "ci_low", "ci_high", "q1", "median", "q3")
    )
    figure = Figure(figsize=(WIDTH, 0.7 + pitch * len(rows)), layout="constrained")
    axes = figure.subplots()
    box = axes.barh(rows, q3 - q1, 0.7, q1, color=_FILL)
    axes.vlines(median, rows - 0.35, rows + 0.35, color=_INK, linewidth=1.2)
    dots = axes.errorbar(mean, rows, xerr=[mean - low, high - mean], fmt="ok", ms=3, lw=0.9, capsize=1.8)
    tick = axes.plot([], [], "|", color=_INK, markersize=6, markeredgewidth=1.2)[0]
    labels = ["Mean and 95% CI", "Median and quartiles"]
    handles: list[Any] = [dots, (box, tick)]  # a pair is drawn as one
    figure.legend(handles, labels, loc="outside upper center", ncols=2, frameon=False, fontsize=7)

    ratings = analysis.ratings
    scale = analysis.ratings.scale
    axes.set_yticks(rows, names, parse_math=False)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    title = f" ({ratings.kind.title})" if ratings.kind else ""
    axes.set_xlabel(("Advantage" if ratings.side_by_side else "Score") + title)
    axes.use_sticky_edges = False
    if scale.is_bounded:  # with room to spare, so that a median at an end of the scale shows
        spare = 0.04 * (scale.high - scale.low)
        axes.set_xlim(scale.low - spare, scale.high + spare)
    axes.locator_params(axis="x", nbins=7, steps=[1, 2, 5, 10], integer=scale.step >= 1)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", linewidth=0.4, color="0.85")
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "left"]].set_visible(False)
    return figure
