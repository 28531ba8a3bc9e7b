"""The Prosody page's plot. A column is a typed word, or a Japanese accent phrase that is as wide as it has morae."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from studio.ui.views import render
from studio.ui.widgets.plots import heights

if TYPE_CHECKING:
    from studio.models.gst_bert_tts.plan import ProsodyPlan, WordProsody

EDITED = "edited"
TITLES = {"dictionary": "Dictionary", "bert": "BERT", "adaptor": "Variance adaptor", EDITED: "Your version"}
_TRACKS = {"pitch_hz": ("Pitch", "%.0f Hz"), "energy_db": ("Energy", "%.0f dB"), "seconds": ("Duration", "%.2f s")}


class Track(NamedTuple):
    title: str
    format: str
    low: float
    high: float
    lines: dict[str, list[list[str]]]  # for each series its strokes, each a list of points


class Column(NamedTuple):
    word: int  # the first of its spoken words, as the plan counts them
    label: str
    title: str
    width: int
    facts: str
    shown: "WordProsody"
    predicted: "WordProsody"


def columns_of(plan: "ProsodyPlan") -> dict[int, range]:
    """The spoken words of each column, by the first of them. The three that are said for GPU share one."""
    firsts = [at for at, word in enumerate(plan.words) if at == 0 or word.typed or word.morae]
    return {first: range(first, stop) for first, stop in pairwise([*firsts, len(plan.words)])}


def _grouped(plan: "ProsodyPlan") -> list[Sequence["WordProsody"]]:
    return [plan.words[column.start : column.stop] for column in columns_of(plan).values()]


def _value(words: Sequence["WordProsody"], attribute: str) -> float:
    values = [getattr(word, attribute) for word in words]
    return sum(values) if attribute == "seconds" else fmean(values)


def _values(words: Sequence["WordProsody"], attribute: str) -> list[float]:
    by_mora = [mora.pitch_hz for mora in words[0].morae] if attribute == "pitch_hz" else []
    return by_mora or [_value(words, attribute)]


def _columns(shown: "ProsodyPlan", predicted: "ProsodyPlan") -> Iterator[Column]:
    title = ""
    for at, words in zip(columns_of(shown), _grouped(shown), strict=True):
        first = words[0]
        title = first.typed or title  # a Japanese figure may run over several phrases
        facts = ", ".join(layout % _value(words, attribute) for attribute, (_, layout) in _TRACKS.items())
        yield Column(at, first.typed or "…", title, len(first.morae) or 1, facts, first, predicted.words[at])


def _track(series: Mapping[str, "ProsodyPlan"], attribute: str, widths: Sequence[int]) -> Track:
    values = {name: [_values(words, attribute) for words in _grouped(plan)] for name, plan in series.items()}
    every = [value for words in values.values() for word in words for value in word]
    low = min(every)
    high = max(every)
    unit = 100 / sum(widths)

    def strokes(words: list[list[float]]) -> Iterator[list[str]]:
        for word, left, width in zip(words, accumulate(widths, initial=0), widths, strict=False):
            ys = heights(word, low, high)
            yield [f"{unit * (left + width * (at + 0.5) / len(ys)):.3f} {y}" for at, y in enumerate(ys)]

    lines = {name: list(strokes(words)) for name, words in values.items()}
    if len(every) == len(series) * len(widths):  # with one point a column, one stroke joins them all
        lines = {name: [[point for (point,) in line]] for name, line in lines.items()}
    return Track(*_TRACKS[attribute], low, high, lines)


def chart(series: Mapping[str, "ProsodyPlan"], key: str) -> str:
    """The first series is the one that is edited."""
    first = next(iter(series.values()))
    columns = list(_columns(series.get(EDITED, first), first))
    widths = [column.width for column in columns]
    return render(
        "prosody",
        key=key,
        drawing=secrets.token_hex(4),
        titles={name: TITLES[name] for name in series},
        kinds={name: "first" if series[name] is first else name for name in series},
        tracks=[_track(series, attribute, widths) for attribute in _TRACKS],
        columns=columns,
    )
