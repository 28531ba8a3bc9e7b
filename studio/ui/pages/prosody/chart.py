"""The Prosody page's plot. A column is a typed word, or a Japanese accent phrase that is as wide as it has morae."""

import secrets
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from studio.ui.views import render
from studio.ui.widgets.plots import line_points

if TYPE_CHECKING:
    from studio.models.gst_bert_tts.plan import ProsodyPlan, WordProsody

EDITED = "edited"
TITLES = {"dictionary": "Dictionary", "bert": "BERT", "adaptor": "Variance adaptor", EDITED: "Your version"}


class Measure(NamedTuple):
    attribute: str  # of `WordProsody`
    title: str
    format: str


_PITCH = Measure("pitch_hz", "Pitch", "%.0f Hz")
_ENERGY = Measure("energy_db", "Energy", "%.0f dB")
_DURATION = Measure("seconds", "Duration", "%.2f s")
_MEASURES = (_PITCH, _ENERGY, _DURATION)

type _Stroke = list[str]  # SVG points that a line joins


class Track(NamedTuple):
    """The chart of one measure."""

    measure: Measure
    low: float
    high: float
    lines: dict[str, list[_Stroke]]  # by series


class ChartColumn(NamedTuple):
    word: int  # the first of its spoken words, as the plan counts them
    label: str
    title: str
    width: int
    facts: str
    shown: "WordProsody"
    predicted: "WordProsody"


def chart(series: Mapping[str, "ProsodyPlan"], key: str) -> str:
    """The first series is the prediction that the user edits."""
    first_name = next(iter(series))
    predicted = series[first_name]
    columns = _columns(series.get(EDITED, predicted), predicted)
    widths = [column.width for column in columns]
    return render(
        "prosody",
        key=key,
        drawing=secrets.token_hex(4),
        titles={name: TITLES[name] for name in series},
        classes={name: "first" if name == first_name else name for name in series},
        tracks=[_track(series, measure, widths) for measure in _MEASURES],
        columns=columns,
    )


def columns_of(plan: "ProsodyPlan") -> dict[int, range]:
    """The spoken words of each column, by the first of them. The three that are said for "GPU" share one."""
    firsts = [index for index, word in enumerate(plan.words) if index == 0 or word.typed or word.morae]
    return {first: range(first, stop) for first, stop in pairwise([*firsts, len(plan.words)])}


def _words_by_column(plan: "ProsodyPlan") -> dict[int, Sequence["WordProsody"]]:
    return {first: plan.words[column.start : column.stop] for first, column in columns_of(plan).items()}


def _value(words: Sequence["WordProsody"], measure: Measure) -> float:
    values = [getattr(word, measure.attribute) for word in words]
    return sum(values) if measure is _DURATION else fmean(values)


def _plotted_values(words: Sequence["WordProsody"], measure: Measure) -> list[float]:
    """A column has one value, except that Japanese pitch has one for each mora."""
    morae = words[0].morae
    if measure is _PITCH and morae:
        return [mora.pitch_hz for mora in morae]
    return [_value(words, measure)]


def _columns(shown: "ProsodyPlan", predicted: "ProsodyPlan") -> list[ChartColumn]:
    columns = []
    title = ""
    for index, words in _words_by_column(shown).items():
        first = words[0]
        title = first.typed or title  # a Japanese figure may run over several phrases
        column = ChartColumn(
            word=index,
            label=first.typed or "…",
            title=title,
            width=len(first.morae) or 1,
            facts=", ".join(measure.format % _value(words, measure) for measure in _MEASURES),
            shown=first,
            predicted=predicted.words[index],
        )
        columns.append(column)
    return columns


def _track(series: Mapping[str, "ProsodyPlan"], measure: Measure, widths: Sequence[int]) -> Track:
    values = {}  # for each series, a list for each column
    for name, plan in series.items():
        values[name] = [_plotted_values(words, measure) for words in _words_by_column(plan).values()]
    every_column = [column for columns in values.values() for column in columns]
    low = min(map(min, every_column))
    high = max(map(max, every_column))
    lines = {name: _strokes(columns, widths, low, high) for name, columns in values.items()}
    if all(len(column) == 1 for column in every_column):  # then one stroke joins the columns
        for name, strokes in lines.items():
            lines[name] = [[point for (point,) in strokes]]
    return Track(measure, low, high, lines)


def _strokes(columns: Sequence[list[float]], widths: Sequence[int], low: float, high: float) -> list[_Stroke]:
    """One for each column."""
    unit = 100 / sum(widths)
    left = 0.0
    strokes = []
    for values, width in zip(columns, widths, strict=False):
        strokes.append(line_points(values, low, high, left, step=unit * width / len(values)))
        left += unit * width
    return strokes
