"""Cloning unseen speakers with Stable-TTS. Transcripts are automatic, as a user's are."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from studio.audio.files import Recording
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.evaluation.harness import Harness, mean, steps, timed
from studio.evaluation.inputs import Speaker, recordings
from studio.evaluation.judges.axes import Acoustics
from studio.evaluation.judges.learned import Sound
from studio.evaluation.reports.scoreboard import Row, Table

CLIP_COUNTS = (1, 5, 20)
SNRS_DB = (20, 10, 0)

Clips = Callable[[Speaker], Sequence[Recording]]
Voices = dict[int, Voice]  # by the speaker's place in the folder


def clean(speaker: Speaker) -> list[Recording]:
    return recordings(speaker.clean)


def noisy(speaker: Speaker, count: int | None = None) -> list[Recording]:
    if not speaker.noisy:
        raise StudioError(f"Speaker {speaker.name} has no noisy clips. Add rows with the role noisy to clips.csv.")
    return recordings(speaker.noisy[:count])


def remix(speech: Recording, mixture: Recording, snr_db: float) -> Recording:
    """A clip with the noise of its noisy copy at another level. The noise is what the speech does not explain."""
    signal = speech.at(mixture.sample_rate)
    if len(signal) != len(mixture.audio):
        raise StudioError("A noisy clip is not as long as its clean one. List the same clips in the same order.")
    noise = mixture.audio - signal * (signal @ mixture.audio) / (signal @ signal)
    mixed = signal + noise * np.sqrt((signal @ signal) / (noise @ noise) / 10 ** (snr_db / 10))
    return Recording(mixed / max(1.0, np.abs(mixed).max()), mixture.sample_rate)


def at_snr(speaker: Speaker, snr_db: float) -> list[Recording]:
    return [remix(*pair, snr_db) for pair in zip(clean(speaker), noisy(speaker), strict=False)]


def fit(harness: Harness, clips: Clips, **options: Any) -> tuple[Voices, Row]:
    """A voice for each speaker whose clips the studio accepts, and the mean time."""
    voices = {}
    seconds = []
    for place, speaker in enumerate(steps(harness.speakers, "Adapting")):
        offered = clips(speaker)
        try:
            voices[place], time = timed(harness.studio.adapt, offered, **options)
            seconds.append(time)
        except StudioError as error:
            print(f"Speaker {speaker.name} was refused: {error}", file=sys.stderr)
    return voices, {"Seconds to adapt": mean(seconds, 1)} if seconds else {}


def score(harness: Harness, voices: Voices, model: str = "stable-tts", **options: Any) -> Row:
    """Each voice says its speaker's sentences, and is compared with that speaker's judge clips."""
    texts: list[str] = []
    takes: list[Sound] = []
    similarity = []
    for place, voice in voices.items():
        sentences = harness.sentences_for(place)
        spoken = [harness.studio.speak(text, model, voice, **options) for text in sentences]
        similarity.append(mean(harness.judges.similarity(spoken, recordings(harness.speakers[place].judge)), 3))
        texts += sentences
        takes += spoken
    refused: Row = {"Speakers refused": count} if (count := len(harness.speakers) - len(voices)) else {}
    if not voices:
        return refused
    return {
        "Similarity": mean(similarity, 3),
        "Least speaker": min(similarity),
        **harness.scores(texts, takes),
        **refused,
    }


def _condition(harness: Harness, name: str, clips: Clips, **options: Any) -> Row:
    voices, time = fit(harness, clips, **options)
    return {"Condition": name, **score(harness, voices), **time}


def _unprocessed(harness: Harness, name: str, clips: Clips) -> Row:
    scores = [harness.judges.similarity(clips(speaker), recordings(speaker.judge)) for speaker in harness.speakers]
    mos = harness.judges.mos([clip for speaker in harness.speakers for clip in clips(speaker)])
    return {"Condition": name, "Similarity": mean([mean(row, 3) for row in scores], 3), "Predicted MOS": mean(mos)}


def table(harness: Harness, title: str, rows: Sequence[Row], note: str = "") -> list[Table]:
    count = len(harness.speakers)
    sentences = len(harness.sentences_for(0))
    size = f"{count} speakers, {sentences} sentences each." if count > 1 else f"One speaker, {sentences} sentences."
    return [Table(title, rows, f"{size} {note}".strip())]


def measure(harness: Harness) -> list[Table]:
    rows = [_condition(harness, "Clean clips, zero-shot", clean, steps=0), _condition(harness, "Clean clips", clean)]
    rows.append(_condition(harness, "Noisy clips, zero-shot", noisy, steps=0))
    voices, time = fit(harness, noisy)
    rows += [
        {"Condition": "Noisy clips", **score(harness, voices), **time},
        {"Condition": "Noisy clips, own clip as the prosody prompt", **score(harness, voices, prompt="own")},
        _unprocessed(harness, "The clean recordings", clean),
        _unprocessed(harness, "The noisy recordings", noisy),
    ]
    others: list[Row] = [
        {"System": harness.title(name), **score(harness, voices, name)} for name in ("gst-bert-tts", "pl-tts")
    ]
    styled = "Noisy clips, in PL-TTS with a style"
    return [
        *table(harness, "Stable-TTS", rows),
        *table(harness, "Noisy clips, in the other mel systems", others),
        *table(harness, styled, _styled(harness, voices)),
    ]


def _styled(harness: Harness, voices: Voices) -> list[Row]:
    rows: list[Row] = []
    for style in (None, "Slowly.", "Quickly."):
        takes = {
            at: [harness.studio.speak(text, "pl-tts", voice, style) for text in harness.sentences_for(at)]
            for at, voice in voices.items()
        }
        similarity = [
            x
            for at, own in takes.items()
            for x in harness.judges.similarity(own, recordings(harness.speakers[at].judge))
        ]
        seconds = [Acoustics.of(take).seconds for own in takes.values() for take in own]
        if seconds:
            rows.append(
                {"Style": style or "None", "Similarity": mean(similarity, 3), "Seconds a sentence": mean(seconds)}
            )
    return rows


def measure_mechanisms(harness: Harness) -> list[Table]:
    rows = [
        _condition(harness, "Zero-shot", noisy, clean=False, steps=0),
        _condition(harness, "Fine-tuned without prior preservation", noisy, clean=False, prior_preservation=False),
        _condition(harness, "Fine-tuned with it", noisy, clean=False),
    ]
    return table(harness, "Noisy clips, with cleaning off", rows)


def measure_clips(harness: Harness) -> list[Table]:
    most = min(len(noisy(speaker)) for speaker in harness.speakers)
    counts = sorted({min(count, most) for count in CLIP_COUNTS})
    rows = [_condition(harness, f"{count} clip{'s' * (count > 1)}", partial(noisy, count=count)) for count in counts]
    return table(
        harness, "Noisy clips", rows, f"There are only {most} for each speaker." if most < max(CLIP_COUNTS) else ""
    )


def measure_noise(harness: Harness) -> list[Table]:
    rows = [_condition(harness, f"{snr} dB SNR", partial(at_snr, snr_db=snr)) for snr in SNRS_DB]
    return table(harness, "The same clips and noises, remixed", rows)
