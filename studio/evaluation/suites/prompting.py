"""E3-TTS speaking as someone it has heard in one clip."""

from studio.evaluation.harness import Harness
from studio.evaluation.inputs import recordings
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.cloning import Voices, fit, score, table


def prompts(harness: Harness) -> Voices:
    """A zero-shot voice from each speaker's first clean clip."""
    return fit(harness, lambda speaker: recordings(speaker.clean[:1]), steps=0)[0]


def measure(harness: Harness) -> list[Table]:
    voices = prompts(harness)
    rows: list[Row] = [
        {"System": "E3-TTS", **score(harness, voices, "e3-tts")},
        {"System": "Stable-TTS, zero-shot", **score(harness, voices)},
    ]
    return table(harness, "From one clean clip", rows)
