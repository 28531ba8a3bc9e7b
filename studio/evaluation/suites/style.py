"""Whether PL-TTS's audio does what a style asks. Each take is measured against the same words with no style."""

import itertools
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from studio.audio.take import Take
from studio.evaluation.harness import Harness, mean, percent, with_progress
from studio.evaluation.judges.acoustics import is_clipped
from studio.evaluation.judges.axes import Acoustics, amounts, direction, formant_ratio
from studio.evaluation.judges.learned import centroid
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.wordings import StyleWording, read_wordings
from studio.systems.style import GRADES

SYSTEM = "pl-tts"
GENDERS = {"male": -1, "female": 1}
_SENTENCES = 24  # three for each built-in voice
_WORDINGS = 300


class _Contrast(NamedTuple):
    first: str
    second: str
    size: Callable[[Acoustics, Acoustics], float]  # of the difference between their takes


CONTRASTS = {
    "High against low pitch, semitones": _Contrast(
        "A high-pitched voice.", "A low-pitched voice.", lambda high, low: high.semitones - low.semitones
    ),
    "Fast against slow, times": _Contrast(
        "Speak fast.", "Speak slowly.", lambda fast, slow: slow.seconds / fast.seconds
    ),
    "Loud against quiet, dB": _Contrast(
        "Speak loudly.", "Speak quietly.", lambda loud, quiet: loud.level_db - quiet.level_db
    ),
    "Animated against monotone, times the spread of pitch": _Contrast(
        "Animated.", "Monotone.", lambda animated, monotone: animated.spread / monotone.spread
    ),
    "Child against giant, times the formants": _Contrast("A child.", "A giant.", formant_ratio),
}


class StyledSpeech:
    """Has styles spoken, on sentences and voices in rotation."""

    def __init__(self, harness: Harness, system: str = SYSTEM) -> None:
        self.studio = harness.studio
        self.system = system
        harness.record_style_weights(system)
        self.lines = harness.in_rotation(harness.sentences[:_SENTENCES], system)
        self.plain = cache(lambda text, voice: self.studio.speak(text, system, voice))
        self._plain_acoustics = cache(lambda text, voice: Acoustics.of(self.plain(text, voice)))

    def speak(self, styles: Sequence[str | None]) -> list[Take]:
        asked = with_progress(list(zip(styles, itertools.cycle(self.lines))), "Styles")
        return [self.studio.speak(text, self.system, voice, style) for style, (text, voice) in asked]

    def every_line(self, style: str | None) -> list[Take]:
        return self.speak([style] * len(self.lines))

    def amounts(self, take: Take) -> dict[str, float]:
        """Where a take lies on each axis, against its words in its voice with no style."""
        return amounts(Acoustics.of(take), self._plain_acoustics(take.text, take.voice))


def measure(harness: Harness) -> list[Table]:
    return [_wordings(harness, StyledSpeech(harness))]


def _wordings(harness: Harness, speech: StyledSpeech) -> Table:
    assert harness.styles
    wordings = read_wordings(harness.styles)
    voices = harness.studio.systems[SYSTEM].voices
    excluded = [wording for wording in wordings if wording.contradicts]
    for wording in excluded:
        print(f"Excluded for {' and '.join(wording.contradicts)}: {wording.place}: {wording.text}", file=sys.stderr)
    kept = harness.sample([wording for wording in wordings if not wording.contradicts])[:_WORDINGS]
    centroids = []
    for voice in voices:
        takes = [harness.studio.speak(text, SYSTEM, voice) for text in harness.all_sentences[-3:]]
        centroids.append(centroid(harness.judges.embed(takes)))
    genders = [GENDERS[voice.gender] for voice in voices.values()]
    found = []
    for wording, take in zip(kept, speech.speak([wording.text for wording in kept]), strict=True):
        nearest_voice = np.argmax(np.stack(centroids) @ harness.judges.embed([take])[0])
        levels = {axis: direction(amount) for axis, amount in speech.amounts(take).items()}
        found.append((wording, levels | {"gender": genders[nearest_voice]}))
    complete = [(wording, levels) for wording, levels in found if not wording.omits]
    rows = [
        _accuracy("The file, less contradictions", found),
        _accuracy("The same, less those that omit what their key asks", complete),
    ]
    return Table(
        "Plain wordings, %", rows, f"{len(excluded)} of the file's {len(wordings)} wordings contradict their key."
    )


def _accuracy(name: str, found: Sequence[tuple[StyleWording, dict[str, int]]]) -> Row:
    right: dict[str, list[bool]] = {}
    for wording, measured in found:
        for attribute, level in wording.asked.items():
            right.setdefault(attribute, []).append(measured[attribute] == level)
    shares = {attribute.capitalize(): percent(outcomes) for attribute, outcomes in right.items()}
    return {"Wordings": name, "Count": len(found), **shares}


def measure_axes(harness: Harness) -> list[Table]:
    speech = StyledSpeech(harness)
    styles: dict[str, str | None] = {"No style": None}
    for axis, (low, _, high) in GRADES.items():
        styles[f"{axis}=-1 ({low})"] = f"{axis}=-1"
        styles[f"{axis}=1 ({high})"] = f"{axis}=1"
    styles["“Whispering.”"] = "Whispering."
    quality: list[Row] = []
    for name, style in styles.items():
        takes = speech.every_line(style)
        voiced = mean([100 * Acoustics.of(take).voiced_share for take in takes], 1)
        quality.append({"Style": name, **harness.scores([take.text for take in takes], takes), "Voiced %": voiced})
    effects = [_effect(speech, name, contrast) for name, contrast in CONTRASTS.items()]
    note = f"{len(speech.lines)} sentences, rotating over the voices."
    return [Table("Quality along each axis", quality, note), Table("Size of the effect", effects, note)]


def _effect(speech: StyledSpeech, name: str, contrast: _Contrast) -> Row:
    firsts = speech.every_line(contrast.first)
    seconds = speech.every_line(contrast.second)
    pairs = zip(firsts, seconds, strict=True)
    sizes = [contrast.size(Acoustics.of(first), Acoustics.of(second)) for first, second in pairs]
    clipped = sum(map(is_clipped, firsts + seconds))
    return {"Contrast": name, "Mean": mean(sizes), "Least": round(float(min(sizes)), 2), "Clipped": clipped}
