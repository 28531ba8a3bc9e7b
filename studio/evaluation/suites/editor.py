"""Whether an edit to one word of a prosody plan reaches that word in the audio, and no other."""

import math

import numpy as np

from studio.audio import FRAME_RATE
from studio.audio.pitch import track_pitch
from studio.audio.take import Take
from studio.evaluation.harness import Harness, mean, percent, steps
from studio.evaluation.judges.acoustics import SEMITONES, rms_db
from studio.evaluation.reports.scoreboard import Row, Table
from studio.models.gst_bert_tts.plan import ProsodyPlan

SYSTEM = "gst-bert-tts"
RAISE, TOLERANCE, OTHERS_TOLERANCE = 3.0, 0.7, 0.5  # semitones
DECIBELS = 6.0
STRETCH = 1.5
MIN_VOICED_FRAMES = 3


def pitch_shifts(plan: ProsodyPlan, before: Take, after: Take) -> list[float]:
    """Each word's median change in semitones over the frames voiced in both takes. NaN where there are too few."""
    (old, was_voiced) = track_pitch(before.audio)
    (new, is_voiced) = track_pitch(after.audio)
    change = SEMITONES * (new - old)
    voiced = was_voiced & is_voiced
    spans = (
        slice(round(word.start * FRAME_RATE), round((word.start + word.seconds) * FRAME_RATE)) for word in plan.words
    )
    changes = (change[span][voiced[span]] for span in spans)
    return [float(np.median(frames)) if len(frames) >= MIN_VOICED_FRAMES else math.nan for frames in changes]


def measure(harness: Harness) -> list[Table]:
    studio = harness.studio
    raised = []
    others = []
    louder = []
    rest = []
    longer = []
    turns = harness.in_rotation(harness.all_sentences[: harness.limit or 48], SYSTEM)
    for turn, (text, voice) in enumerate(steps(turns, "Editor")):
        plan = studio.prosody(text, voice)
        before = studio.speak(plan, SYSTEM)
        pitched = [index for index, shift in enumerate(pitch_shifts(plan, before, before)) if not math.isnan(shift)]
        index = pitched[turn % len(pitched)] if pitched else 0
        shifts = pitch_shifts(plan, before, studio.speak(plan.edit(index, semitones=RAISE), SYSTEM))
        raised.append(np.nan_to_num(shifts.pop(index)))  # a word that lost its pitch counts as not raised
        others.append(np.nanmax(np.abs([0.0, *shifts])))
        word = plan.words[index]
        span = slice(round(word.start * before.sample_rate), round((word.start + word.seconds) * before.sample_rate))
        after = studio.speak(plan.edit(index, decibels=DECIBELS), SYSTEM)
        louder.append(rms_db(after.audio[span]) - rms_db(before.audio[span]))
        rest.append(rms_db(np.delete(after.audio, span)) - rms_db(np.delete(before.audio, span)))
        after = studio.speak(plan.edit(index, stretch=STRETCH), SYSTEM)
        longer.append(1 + (after.seconds - before.seconds) / word.seconds)
    rows = [
        _row(f"The word's pitch, asked {RAISE:+g} semitones", raised, RAISE, TOLERANCE),
        _row("The other word that moved most, semitones", others, 0, OTHERS_TOLERANCE),
        _row(f"The word's level, asked {DECIBELS:+g} dB", louder, DECIBELS, 1.5),
        _row("The level of the rest, dB", rest, 0, 1.0),
        _row(f"The word's length, asked {STRETCH:g} times", longer, STRETCH, 0.1),
    ]
    return [Table("Edits measured on the audio", rows, f"One word in each of {len(raised)} sentences.")]


def _row(name: str, values: list[float], asked: float, tolerance: float) -> Row:
    within = percent([bool(abs(value - asked) <= tolerance) for value in values])
    middle = round(float(np.median(values)), 2)
    return {"Change": name, "Median": middle, "Mean": mean(values), "Tolerance": tolerance, "Within it, %": within}
