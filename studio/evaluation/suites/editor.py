"""Whether an edit to one word of a prosody plan reaches that word in the audio, and no other."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from studio.audio import FRAME_RATE
from studio.audio.pitch import track_pitch
from studio.audio.take import Take
from studio.engine.studio import Studio
from studio.evaluation.harness import Harness, mean, percent, with_progress
from studio.evaluation.judges.acoustics import SEMITONES, rms_db
from studio.evaluation.reports.scoreboard import Row, Table
from studio.models.gst_bert_tts.plan import ProsodyPlan
from studio.systems.declarations import PLANNER

RAISE = 3.0  # semitones
DECIBELS = 6.0
STRETCH = 1.5
MIN_VOICED_FRAMES = 3
_SENTENCES = 48


class _Effects(NamedTuple):
    """Of the three edits to one word."""

    semitones: float
    others_semitones: float  # of the other word that moved most
    decibels: float
    others_decibels: float
    stretch: float


def _span(plan: ProsodyPlan, index: int, rate: int) -> slice:
    word = plan.words[index]
    return slice(round(word.start * rate), round((word.start + word.seconds) * rate))


def pitch_shifts(plan: ProsodyPlan, before: Take, after: Take) -> list[float]:
    """Each word's median change in semitones over the frames voiced in both takes. NaN where there are too few."""
    old, was_voiced = track_pitch(before.audio)
    new, is_voiced = track_pitch(after.audio)
    change = SEMITONES * (new - old)
    voiced = was_voiced & is_voiced
    shifts = []
    for index in range(len(plan.words)):
        span = _span(plan, index, FRAME_RATE)
        frames = change[span][voiced[span]]
        shifts.append(float(np.median(frames)) if len(frames) >= MIN_VOICED_FRAMES else math.nan)
    return shifts


def _edit_one_word(studio: Studio, plan: ProsodyPlan, turn: int) -> _Effects:
    """`turn` picks the word, among those that have a pitch."""
    before = studio.speak(plan)
    pitched = [index for index, shift in enumerate(pitch_shifts(plan, before, before)) if not math.isnan(shift)]
    index = pitched[turn % len(pitched)] if pitched else 0
    raised = studio.speak(plan.edit(index, semitones=RAISE))
    louder = studio.speak(plan.edit(index, decibels=DECIBELS))
    longer = studio.speak(plan.edit(index, stretch=STRETCH))
    shifts = np.nan_to_num(pitch_shifts(plan, before, raised))  # a word that lost its pitch counts as not moved
    span = _span(plan, index, before.sample_rate)
    return _Effects(
        semitones=float(shifts[index]),
        others_semitones=float(np.abs(np.delete(shifts, index)).max(initial=0)),
        decibels=rms_db(louder.audio[span]) - rms_db(before.audio[span]),
        others_decibels=rms_db(np.delete(louder.audio, span)) - rms_db(np.delete(before.audio, span)),
        stretch=1 + (longer.seconds - before.seconds) / plan.words[index].seconds,
    )


def measure(harness: Harness) -> list[Table]:
    studio = harness.studio
    lines = harness.in_rotation(harness.all_sentences[: harness.limit or _SENTENCES], PLANNER)
    effects = []
    for turn, (text, voice) in enumerate(with_progress(lines, "Editor")):
        effects.append(_edit_one_word(studio, studio.prosody(text, voice), turn))
    semitones, others_semitones, decibels, others_decibels, stretch = zip(*effects, strict=True)
    rows = [
        _row(f"The word's pitch, asked {RAISE:+g} semitones", semitones, asked=RAISE, tolerance=0.7),
        _row("The other word that moved most, semitones", others_semitones, asked=0, tolerance=0.5),
        _row(f"The word's level, asked {DECIBELS:+g} dB", decibels, asked=DECIBELS, tolerance=1.5),
        _row("The level of the rest, dB", others_decibels, asked=0, tolerance=1.0),
        _row(f"The word's length, asked {STRETCH:g} times", stretch, asked=STRETCH, tolerance=0.1),
    ]
    harness.record_weights(PLANNER)
    return [Table("Edits measured on the audio", rows, f"One word in each of {len(effects)} sentences.")]


def _row(name: str, values: Sequence[float], asked: float, tolerance: float) -> Row:
    return {
        "Change": name,
        "Median": round(float(np.median(values)), 2),
        "Mean": mean(values),
        "Tolerance": tolerance,
        "Within it, %": percent([abs(value - asked) <= tolerance for value in values]),
    }
