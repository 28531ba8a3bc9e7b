"""Everything that an analysis is saved as."""

import json
import math
from collections.abc import Callable

import pandas as pd

from studio.listening.analysis.analysis import Analysis
from studio.listening.analysis.methods import methods
from studio.listening.analysis.paper import latex_table
from studio.listening.analysis.ratings import to_csv
from studio.listening.analysis.tables import summary_text
from studio.listening.markup import escape_markdown
from studio.listening.study import Study

type Exports = dict[str, Callable[[], bytes]]  # each file's name, and what makes it


def analysis_exports(analysis: Analysis, listeners: pd.DataFrame | None = None, study: Study | None = None) -> Exports:
    """The tables and figures. `listeners` is a study's own, fuller list of them."""
    if listeners is None:
        listeners = pd.DataFrame(analysis.screening.items(), columns=["listener", "excluded"])

    def with_text(table: pd.DataFrame) -> bytes:
        texts = analysis.ratings.texts
        if any(texts.values()):
            table = table.assign(text=table.item.map(texts).fillna(""))
        return to_csv(table).encode()

    def figure(extension: str) -> bytes:
        from studio.listening.analysis.figures import figure_file  # matplotlib is slow to import

        return figure_file(analysis, extension)

    exports: Exports = {
        "ratings.csv": lambda: with_text(analysis.table),
        "listeners.csv": lambda: to_csv(listeners).encode(),
        "scores-by-sentence.csv": lambda: with_text(analysis.by_sentence.drop(columns="rival").round(3).fillna("")),
        "results.json": lambda: json.dumps(analysis.as_json(), indent=1).encode(),
        "results.md": lambda: summary_text(analysis, max_comparisons=math.inf, escape=escape_markdown).encode(),
        "table.tex": lambda: latex_table(analysis).encode(),
        "methods.txt": lambda: methods(analysis, study).encode(),
    }
    if analysis.systems:
        exports["scores.png"] = lambda: figure("png")
        exports["scores.pdf"] = lambda: figure("pdf")
    return exports
