"""E3-TTS speaking as someone it has heard in one clip."""

from studio.evaluation.harness import Harness
from studio.evaluation.inputs import recordings
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.cloning import Voices, adapt_voices, score, speakers_table


def prompts(harness: Harness) -> Voices:
    """A zero-shot voice from each speaker's first clean clip."""
    voices, _ = adapt_voices(harness, lambda speaker: recordings(speaker.clean[:1]), steps=0)
    return voices


def measure(harness: Harness) -> list[Table]:
    voices = prompts(harness)
    rows: list[Row] = [
        {"System": "E3-TTS", **score(harness, voices, "e3-tts")},
        {"System": "Stable-TTS, zero-shot", **score(harness, voices)},
    ]
    return [speakers_table(harness, "From one clean clip", rows)]
