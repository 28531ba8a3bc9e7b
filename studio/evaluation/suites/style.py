"""Whether PL-TTS's audio does what a style asks. Each take is measured against the same words with no style."""

import itertools
import sys
from collections.abc import Sequence

import numpy as np

from studio.audio.take import Take
from studio.evaluation.harness import Harness, mean, percent, steps
from studio.evaluation.judges.acoustics import clips
from studio.evaluation.judges.axes import Acoustics, amounts, direction, formant_ratio
from studio.evaluation.judges.learned import centroid
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.wordings import Wording, read_wordings
from studio.systems.style import AXES, GRADES, WHISPER
from studio.training.descriptions import written

SYSTEM = "pl-tts"
GENDERS = {"male": -1, "female": 1}
_SENTENCES = 24  # three for each built-in voice
_WORDINGS = 300
CONTRASTS = {
    "High against low pitch, semitones": (
        "A high-pitched voice.",
        "A low-pitched voice.",
        lambda a, b: a.semitones - b.semitones,
    ),
    "Fast against slow, times": ("Speak fast.", "Speak slowly.", lambda a, b: b.seconds / a.seconds),
    "Loud against quiet, dB": ("Speak loudly.", "Speak quietly.", lambda a, b: a.level_db - b.level_db),
    "Animated against monotone, times the spread of pitch": (
        "Animated.",
        "Monotone.",
        lambda a, b: a.spread / b.spread,
    ),
    "Child against giant, times the formants": ("A child.", "A giant.", formant_ratio),
}


class _Listener:
    """Has styles spoken, on sentences and voices in rotation."""

    def __init__(self, harness: Harness) -> None:
        self.studio = harness.studio
        self.lines = harness.in_rotation(harness.sentences[:_SENTENCES], SYSTEM)
        self._plain: dict[tuple[str, str], Acoustics] = {}

    def speak(self, styles: Sequence[str | None]) -> list[Take]:
        asked = steps(list(zip(styles, itertools.cycle(self.lines))), "Styles")
        return [self.studio.speak(text, SYSTEM, voice, style) for style, (text, voice) in asked]

    def every_line(self, style: str | None) -> list[Take]:
        return self.speak([style] * len(self.lines))

    def amounts(self, take: Take) -> dict[str, float]:
        if (key := (take.text, take.voice)) not in self._plain:
            self._plain[key] = Acoustics.of(self.studio.speak(take.text, SYSTEM, take.voice))
        return amounts(Acoustics.of(take), self._plain[key])


def measure(harness: Harness) -> list[Table]:
    listener = _Listener(harness)
    return [_indirect(harness, listener), _no_style(harness, listener), _wordings(harness, listener)]


def _indirect(harness: Harness, listener: _Listener) -> Table:
    """Degrees of "slightly" may rightly stay inside the normal class, and a whisper has no pitch to measure."""
    rows = harness.sample(
        [row for row in written("held-out", "moods", "axes") if any(abs(x) >= 1 for x in row.amounts.values())]
    )
    agreement: dict[str, list[int]] = {axis: [] for axis in AXES}
    for row, take in zip(rows, listener.speak([row.text for row in rows]), strict=True):
        found = listener.amounts(take)
        whispered = row.amounts.get("effort") == -WHISPER
        for axis, amount in row.amounts.items():
            if abs(amount) >= 1 and not (whispered and axis in ("pitch", "liveliness")):
                agreement[axis].append(direction(amount) * direction(found[axis]))
    measured = {axis.capitalize(): np.array(signs) for axis, signs in agreement.items() if signs}
    table: list[Row] = []
    for name, sign in (("The stated direction", 1), ("The opposite direction", -1)):
        shares = {axis: percent(signs == sign) for axis, signs in measured.items()}
        table.append({"Heard": name, **shares, "Mean": mean(list(shares.values()), 1)})
    return Table(
        "Moods and indirect wordings, %", table, f"{len(rows)} held-out descriptions, model-written and model-labelled."
    )


def _no_style(harness: Harness, listener: _Listener) -> Table:
    texts = harness.sample([row.text for row in written("held-out", "moods", "axes") if not row.stated])
    pairs = zip(listener.speak(texts), listener.speak([None] * len(texts)), strict=True)
    same = percent([np.array_equal(styled.audio, plain.audio) for styled, plain in pairs])
    return Table("Text that says nothing of a voice", [{"Held-out texts": len(texts), "Unchanged sound %": same}])


def _wordings(harness: Harness, listener: _Listener) -> Table:
    assert harness.styles
    wordings = read_wordings(harness.styles)
    voices = harness.studio.systems[SYSTEM].voices
    excluded = [wording for wording in wordings if wording.contradicts]
    for wording in excluded:
        print(f"Excluded for {' and '.join(wording.contradicts)}: {wording.place}: {wording.text}", file=sys.stderr)
    kept = harness.sample([wording for wording in wordings if not wording.contradicts])[:_WORDINGS]
    plain = ([harness.studio.speak(text, SYSTEM, voice) for text in harness.all_sentences[-3:]] for voice in voices)
    centroids = np.stack([centroid(harness.judges.embed(takes)) for takes in plain])
    found = []
    for wording, take in zip(kept, listener.speak([wording.text for wording in kept]), strict=True):
        nearest = list(voices.values())[np.argmax(centroids @ harness.judges.embed([take])[0])]
        levels = {axis: direction(amount) for axis, amount in listener.amounts(take).items()}
        found.append((wording, levels | {"gender": GENDERS[nearest.gender]}))
    rows = [
        _accuracy("The file, less contradictions", found),
        _accuracy("The same, less those that omit what their key asks", [pair for pair in found if not pair[0].omits]),
    ]
    return Table(
        "Plain wordings, %", rows, f"{len(excluded)} of the file's {len(wordings)} wordings contradict their key."
    )


def _accuracy(name: str, found: Sequence[tuple[Wording, dict[str, int]]]) -> Row:
    attributes = found[0][0].asked if found else ()
    shares = {a.capitalize(): percent([heard[a] == wording.asked[a] for wording, heard in found]) for a in attributes}
    return {"Wordings": name, "Count": len(found), **shares}


def measure_axes(harness: Harness) -> list[Table]:
    listener = _Listener(harness)
    styles = {"No style": None} | {
        f"{axis}={x} ({GRADES[axis][x + 1]})": f"{axis}={x}" for axis in AXES for x in (-1, 1)
    }
    quality: list[Row] = []
    for name, style in (styles | {"“Whispering.”": "Whispering."}).items():
        takes = listener.every_line(style)
        voiced = mean([100 * Acoustics.of(take).voiced_share for take in takes], 1)
        quality.append({"Style": name, **harness.scores([take.text for take in takes], takes), "Voiced %": voiced})
    effects: list[Row] = []
    for name, (one, other, size) in CONTRASTS.items():
        pairs = list(zip(listener.every_line(one), listener.every_line(other), strict=True))
        sizes = [size(*map(Acoustics.of, pair)) for pair in pairs]
        clipped = sum(clips(take) for pair in pairs for take in pair)
        effects.append(
            {"Contrast": name, "Mean": mean(sizes), "Least": round(float(min(sizes)), 2), "Clipped": clipped}
        )
    note = f"{len(listener.lines)} sentences, rotating over the voices."
    return [Table("Quality along each axis", quality, note), Table("Size of the effect", effects, note)]
