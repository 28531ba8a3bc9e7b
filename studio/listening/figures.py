"""An analysis as plots."""

import io
import textwrap

import numpy as np
from matplotlib.figure import Figure

from studio.listening.analysis import Analysis

_INK, _FILL = "#3730a3", "#c7d2fe"


def figure_files(analysis: Analysis, formats: tuple[str, ...] = ("png", "pdf")) -> dict[str, bytes]:
    """Means with their intervals, beside the spread of single ratings. Nothing, where nobody has passed."""
    if not analysis.systems:
        return {}
    summaries, rows = list(analysis.systems.values()), np.arange(len(analysis.systems))
    figure = Figure(figsize=(8, 1.1 + 0.28 * len(rows)), layout="constrained")
    means, spread = figure.subplots(1, 2, sharey=True)
    errors = [0 if each.ci_high is None else each.ci_high - each.mean for each in summaries]
    means.errorbar([each.mean for each in summaries], rows, xerr=errors, fmt="o", color=_INK, capsize=3)
    means.set_xlabel("Mean and 95% interval")
    spread.barh(rows, [each.q3 - each.q1 for each in summaries], 0.6, [each.q1 for each in summaries], color=_FILL)
    spread.plot([each.median for each in summaries], rows, "|", color=_INK, markersize=12, markeredgewidth=2)
    spread.set_xlabel("Median and quartiles")
    names = [textwrap.fill(name, 40, max_lines=2, placeholder="…") for name in analysis.systems]
    means.set_yticks(rows, names, parse_math=False)
    means.set_ylim(len(rows) - 0.5, -0.5)
    for axes in (means, spread):
        axes.use_sticky_edges = False
        axes.grid(axis="x", alpha=0.3)
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
        if analysis.kind:
            low, high = analysis.kind.scores[0], analysis.kind.scores[-1]
            axes.set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
    files = {}
    for extension in formats:
        file = io.BytesIO()
        figure.savefig(file, format=extension, dpi=150)
        files[f"scores.{extension}"] = file.getvalue()
    return files
