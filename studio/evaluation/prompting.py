"""E3-TTS speaking as someone it has heard in one clip."""

from studio.errors import StudioError
from studio.evaluation.cloning import fit, score, table
from studio.evaluation.inputs import recordings
from studio.evaluation.job import Job
from studio.scoreboard import Row, Table
from studio.voice import Voice


def prompts(job: Job) -> list[Voice]:
    """A zero-shot voice from each speaker's first clean clip."""
    voices, _ = fit(job, lambda speaker: recordings(speaker.clean[:1]), steps=0)
    take = job.studio.speak("Hello.", "e3-tts", voices[0])
    if "voice" not in take.inputs:
        raise StudioError(f"E3-TTS did not use the prompt, so there is nothing to measure. {' '.join(take.notes)}")
    return voices


def measure(job: Job) -> list[Table]:
    voices = prompts(job)
    rows: list[Row] = [
        {"System": "E3-TTS", **score(job, voices, "e3-tts")},
        {"System": "Stable-TTS, zero-shot", **score(job, voices)},
    ]
    return table(job, "From one clean clip", rows)
