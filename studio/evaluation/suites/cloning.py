"""Cloning unseen speakers with Stable-TTS. Transcripts are automatic, as a user's are."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from statistics import correlation
from typing import Any

import numpy as np

from studio.audio.files import Recording
from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.evaluation.harness import Harness, counted, mean, timed, with_progress
from studio.evaluation.inputs import RecordedSpeaker, recordings
from studio.evaluation.judges.acoustics import pitch_range
from studio.evaluation.judges.axes import Acoustics
from studio.evaluation.judges.learned import Sound
from studio.evaluation.reports.scoreboard import Row, Table
from studio.systems.declarations import DECLARATIONS
from studio.systems.vocoders import SPEECH_VOCODER

SYSTEM = "stable-tts"
CLIP_COUNTS = (1, 5, 20)
SNRS_DB = (20, 10, 0)
_FEWEST_TO_CORRELATE = 4  # speakers

type Clips = Callable[[RecordedSpeaker], Sequence[Recording]]
type Voices = dict[int, Voice]  # by the speaker's place in the folder


def clean(speaker: RecordedSpeaker) -> list[Recording]:
    return recordings(speaker.clean)


def noisy(speaker: RecordedSpeaker, count: int | None = None) -> list[Recording]:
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


def at_snr(speaker: RecordedSpeaker, snr_db: float) -> list[Recording]:
    pairs = zip(clean(speaker), noisy(speaker), strict=False)
    return [remix(speech, mixture, snr_db) for speech, mixture in pairs]


def adapt_voices(harness: Harness, clips: Clips, **options: Any) -> tuple[Voices, Row]:
    """A voice for each speaker whose clips the studio accepts, and the mean time."""
    voices = {}
    seconds = []
    for place, speaker in enumerate(with_progress(harness.speakers, "Adapting")):
        offered = clips(speaker)
        try:
            voices[place], time = timed(harness.studio.adapt, offered, **options)
            seconds.append(time)
        except StudioError as error:
            print(f"Speaker {speaker.name} was refused: {error}", file=sys.stderr)
    if not voices:
        return {}, {}
    return voices, {"Seconds to adapt": mean(seconds, 1)}


def speak_sentences(harness: Harness, voices: Voices, model: str, **options: Any) -> dict[int, list[Take]]:
    """Each voice's takes of its speaker's sentences."""
    takes = {}
    for place, voice in voices.items():
        takes[place] = [harness.studio.speak(text, model, voice, **options) for text in harness.sentences_for(place)]
    return takes


def _similarity(harness: Harness, place: int, sounds: Sequence[Sound]) -> list[float]:
    """To the judge clips of the speaker at that place."""
    return harness.judges.similarity(sounds, recordings(harness.speakers[place].judge))


def _pitch_ranges(harness: Harness, spoken: dict[int, list[Take]]) -> Row:
    """How the clones' pitch ranges correlate with those of their speakers' judge clips."""
    if len(spoken) < _FEWEST_TO_CORRELATE:
        return {}
    cloned = [pitch_range(takes) for takes in spoken.values()]
    own = [pitch_range(recordings(harness.speakers[place].judge)) for place in spoken]
    return {"Pitch range r": round(correlation(cloned, own), 2)}


def score(harness: Harness, voices: Voices, model: str = SYSTEM, **options: Any) -> Row:
    """Each voice says its speaker's sentences, and is compared with that speaker's judge clips."""
    row: Row = {}
    if voices:
        spoken = speak_sentences(harness, voices, model, **options)
        similarity = [mean(_similarity(harness, place, own), 3) for place, own in spoken.items()]
        takes = [take for own in spoken.values() for take in own]
        row = {"Similarity": mean(similarity, 3), "Least speaker": min(similarity)}
        row |= _pitch_ranges(harness, spoken)
        row |= harness.scores([take.text for take in takes], takes)
    if refused := len(harness.speakers) - len(voices):
        row["Speakers refused"] = refused
    return row


def speakers_table(harness: Harness, title: str, rows: Sequence[Row], note: str = "") -> Table:
    count = len(harness.speakers)
    sentences = len(harness.sentences_for(0))
    size = f"{count} speakers, {sentences} sentences each." if count > 1 else f"One speaker, {sentences} sentences."
    return Table(title, rows, f"{size} {note}".strip())


def _unprocessed(harness: Harness, name: str, clips: Clips) -> Row:
    """The scores of the recordings themselves, for scale."""
    own = [clips(speaker) for speaker in harness.speakers]
    similarity = [mean(_similarity(harness, place, sounds), 3) for place, sounds in enumerate(own)]
    mos = harness.judges.mos([clip for sounds in own for clip in sounds])
    return {"Condition": name, "Similarity": mean(similarity, 3), "Predicted MOS": mean(mos)}


def measure(harness: Harness) -> list[Table]:
    rows = [
        _condition(harness, "Clean clips, zero-shot", clean, steps=0),
        _condition(harness, "Clean clips", clean),
        _condition(harness, "Noisy clips, zero-shot", noisy, steps=0),
    ]
    voices, time = adapt_voices(harness, noisy)
    rows += [
        {"Condition": "Noisy clips", **score(harness, voices), **time},
        {"Condition": "Noisy clips, own clip as the prosody prompt", **score(harness, voices, prompt="own")},
        _unprocessed(harness, "The clean recordings", clean),
        _unprocessed(harness, "The noisy recordings", noisy),
    ]
    return [
        speakers_table(harness, "Stable-TTS", rows),
        speakers_table(harness, "Noisy clips, in the other mel systems", _in_other_mel_systems(harness, voices)),
        speakers_table(harness, "Noisy clips, in PL-TTS with a style", _styled(harness, voices)),
    ]


def _in_other_mel_systems(harness: Harness, voices: Voices) -> list[Row]:
    rows: list[Row] = []
    for name, declaration in DECLARATIONS.items():
        if SPEECH_VOCODER in declaration.helpers and name != SYSTEM:
            rows.append({"System": harness.title(name), **score(harness, voices, name)})
            harness.record_weights(name)
    return rows


def _styled(harness: Harness, voices: Voices) -> list[Row]:
    if not voices:
        return []
    rows: list[Row] = []
    for style in (None, "speed=-1", "speed=1"):
        similarity = []
        seconds = []
        for place, takes in speak_sentences(harness, voices, "pl-tts", style=style).items():
            similarity += _similarity(harness, place, takes)
            seconds += [Acoustics.of(take).seconds for take in takes]
        rows.append({"Style": style or "None", "Similarity": mean(similarity, 3), "Seconds a sentence": mean(seconds)})
    return rows


def measure_clips(harness: Harness) -> list[Table]:
    most = min(len(noisy(speaker)) for speaker in harness.speakers)
    counts = sorted({min(count, most) for count in CLIP_COUNTS})
    rows = [_condition(harness, counted(count, "clip"), partial(noisy, count=count)) for count in counts]
    note = f"There are only {most} for each speaker." if most < max(CLIP_COUNTS) else ""
    return [speakers_table(harness, "Noisy clips", rows, note)]


def _condition(harness: Harness, name: str, clips: Clips, **options: Any) -> Row:
    voices, time = adapt_voices(harness, clips, **options)
    return {"Condition": name, **score(harness, voices), **time}


def measure_mechanisms(harness: Harness) -> list[Table]:
    voices, time = adapt_voices(harness, noisy, clean=False)
    rows = [
        _condition(harness, "Zero-shot", noisy, clean=False, steps=0),
        {"Condition": "Fine-tuned", **score(harness, voices), **time},
        {"Condition": "Without prior preservation", **score(harness, voices, prior_preservation=False)},
        {"Condition": "Without the prosody language model", **score(harness, voices, prosody_model=False)},
    ]
    return [speakers_table(harness, "Noisy clips, with cleaning off", rows)]


def measure_noise(harness: Harness) -> list[Table]:
    rows = [_condition(harness, f"{snr} dB SNR", partial(at_snr, snr_db=snr)) for snr in SNRS_DB]
    return [speakers_table(harness, "The same clips and noises, remixed", rows)]
