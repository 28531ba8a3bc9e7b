"""Which of the clips' speech a voice is learned from, and the notes on what is left out."""

from collections.abc import Collection, Sequence
from itertools import groupby
from numbers import Integral
from typing import Literal

import numpy as np

from studio.audio import SAMPLE_RATE, Samples
from studio.audio.files import from_pcm16, to_pcm16
from studio.audio.level import at_speech_level
from studio.audio.voice import MIN_SECONDS, VoiceClip
from studio.core.errors import StudioError
from studio.engine.clip_utterances import ClipUtterance
from studio.engine.cloning import ClipReport, levelled, utterances_of

type Keep = Literal["main", "all"] | Collection[int]
type Run = list[ClipUtterance]  # that follow one another in a clip

_FADE = np.linspace(0, 1, SAMPLE_RATE // 200, dtype=np.float32)  # so that a cut does not click
_MOST_NAMED = 4  # clips in a note, and places in each


def kept_numbers(reports: Sequence[ClipReport], keep: Keep) -> set[int]:
    utterances = utterances_of(reports)
    numbers = {utterance.number for utterance in utterances}
    if isinstance(keep, str):
        if keep == "main":
            return {utterance.number for utterance in utterances if utterance.speaker == 1}
        if keep == "all":
            return numbers
    elif isinstance(keep, Collection) and all(_is_number(each) and each in numbers for each in keep):
        return set(keep)
    raise StudioError(f'Keep "main", "all" or a list of utterances by their numbers, from 1 to {len(numbers)}.')


def _is_number(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _runs(report: ClipReport, numbers: Collection[int]) -> list[Run]:
    groups = groupby(report.utterances, lambda utterance: utterance.number in numbers)
    return [list(run) for is_among, run in groups if is_among]


def _excerpt(audio: Samples, run: Run) -> Samples:
    piece = audio[round(run[0].start * SAMPLE_RATE) : round(run[-1].end * SAMPLE_RATE)].copy()
    fade = _FADE[: len(piece)]
    piece[: len(fade)] *= fade
    piece[::-1][: len(fade)] *= fade
    return piece


def _voice_clip(report: ClipReport, kept: set[int]) -> VoiceClip | None:
    """The whole clip, or its kept utterances joined."""
    runs = _runs(report, kept)
    if report.problem or not report.recording or (report.utterances and not runs):
        return None
    audio = levelled(report.recording)
    text = report.transcript
    if any(utterance.number not in kept for utterance in report.utterances):
        audio = at_speech_level(np.concatenate([_excerpt(audio, run) for run in runs]))
        text = " ".join(utterance.text for run in runs for utterance in run)
    return VoiceClip(from_pcm16(to_pcm16(audio)), text)


def _some_of(items: list[str], separator: str) -> str:
    rest = len(items) - _MOST_NAMED
    return separator.join(items[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def _places(reports: Sequence[ClipReport], numbers: set[int]) -> str:
    """As in "all of a.wav; b.wav at 3.1 to 6.0 s"."""
    places = []
    for report in reports:
        runs = _runs(report, numbers)
        if runs and len(runs[0]) == len(report.utterances):
            places.append(f"all of {report.name}")
        elif runs:
            times = [f"{run[0].start:.1f} to {run[-1].end:.1f} s" for run in runs]
            places.append(f"{report.name} at {_some_of(times, ', ')}")
    return _some_of(places, "; ")


def speaker_notes(reports: Sequence[ClipReport], kept: set[int]) -> tuple[str, ...]:
    """What was left out, and whether the rest blends speakers. They quote no words, since a voice's file has them."""
    utterances = utterances_of(reports)
    left_out = [utterance for utterance in utterances if utterance.number not in kept]
    notes = []
    if left_out:
        is_main = kept == kept_numbers(reports, "main")
        reason = "Someone other than the main speaker seems to talk, so" if is_main else "As you chose,"
        seconds = sum(utterance.seconds for utterance in left_out)
        places = _places(reports, {utterance.number for utterance in left_out})
        notes.append(f"{reason} {seconds:.1f} s of speech is left out: {places}.")
    if len({utterance.speaker for utterance in utterances if utterance.number in kept}) > 1:
        notes.append("The speech that is kept seems to be of more than one speaker. If so, the voice is a blend.")
    return tuple(notes)


def kept_clips(reports: Sequence[ClipReport], keep: Keep) -> tuple[tuple[VoiceClip, ...], tuple[str, ...]]:
    """The clips to learn from, and notes on the clips and the utterances that are left out."""
    kept = kept_numbers(reports, keep)
    clips = tuple(clip for report in reports if (clip := _voice_clip(report, kept)))
    notes = (*(report.problem for report in reports if report.problem), *speaker_notes(reports, kept))
    seconds = sum(len(clip.audio) for clip in clips) / SAMPLE_RATE
    if seconds < MIN_SECONDS:
        lack = f"Cloning needs {MIN_SECONDS} seconds of usable clips, and there are {seconds:.1f}. Add more speech."
        raise StudioError(" ".join((*notes, lack)))
    return clips, notes
