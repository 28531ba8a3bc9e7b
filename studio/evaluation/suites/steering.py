"""Whether `speed` is obeyed, and whether a take knows when its words are said."""

import numpy as np

from studio.audio import FRAME_RATE
from studio.audio.take import Take
from studio.core.paths import CHECKPOINTS
from studio.evaluation.harness import Harness, mean, percent, with_progress
from studio.evaluation.judges.axes import Acoustics
from studio.evaluation.reports.scoreboard import Row, Table
from studio.models.aligner import Aligner
from studio.models.utterances import time_words

SPEEDS = (1, 0.5, 2)
TOLERANCE = 0.06  # seconds
_SENTENCES = 48


def _timing_errors(aligner: Aligner, take: Take) -> np.ndarray:
    """(words, 2): by how many seconds each start and end differs from the aligner's."""
    aligned = time_words(aligner, take.audio, take.spoken.split())
    pairs = zip(take.words, aligned, strict=True)
    return np.abs([(own.start - found.start / FRAME_RATE, own.end - found.end / FRAME_RATE) for own, found in pairs])


def _seconds(takes: list[Take]) -> np.ndarray:
    """From the first sound to the last, in each."""
    return np.array([Acoustics.of(take).seconds for take in takes])


def measure(harness: Harness) -> list[Table]:
    aligner = Aligner.load((harness.checkpoints or CHECKPOINTS) / "aligner").eval()
    texts = harness.sentences[:_SENTENCES]
    speeds: list[Row] = []
    times: list[Row] = []
    for system in with_progress(harness.paper_systems, "Systems"):
        name: Row = {"System": harness.title(system)}
        lines = harness.in_rotation(texts, system)
        spoken = {}
        for speed in SPEEDS:
            spoken[speed] = [harness.studio.speak(text, system, voice, speed=speed) for text, voice in lines]
        usual_seconds = _seconds(spoken[1])
        for speed, takes in spoken.items():
            measured = mean((usual_seconds / _seconds(takes)).tolist())
            wer = round(harness.judges.wer(texts, takes), 1)
            speeds.append(name | {"Speed": speed, "Measured": measured, "WER %": wer})
        errors = np.concatenate([_timing_errors(aligner, take) for take in spoken[1]])
        starts, ends = (errors <= TOLERANCE + 1e-6).T
        times.append(name | {"Starts %": percent(starts), "Ends %": percent(ends)})
        harness.record_weights(system)
    note = (
        f"{len(texts)} sentences. E3-TTS's times come from that aligner in the first place, and the other systems find "
        "the start of a pause as it does."
    )
    return [
        Table("Speed", speeds, f"{len(texts)} sentences."),
        Table("Word times within 60 ms of the aligner's", times, note),
    ]
