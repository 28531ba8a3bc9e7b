"""What Kokoro reads for the synthetic corpus, in which voice, and how its audio becomes an utterance."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from studio.audio import HOP, Samples
from studio.audio.level import at_speech_level, frame_db
from studio.models.utterances import Utterance
from studio.systems.kokoro import Blend
from studio.systems.peers import ENGLISH_READERS
from studio.systems.style import UNIT_SEMITONES, UNIT_SPEED, WIDEST
from studio.text.phonemes import phonemize
from studio.text.symbols import MARKS
from studio.training.corpora.store import Origin

# Every built-in voice reads these. Two readings each ship with Stable-TTS as its prior samples.
PRIOR_SENTENCES = (
    "We followed the river until evening, and found a quiet village just beyond the bridge.",
    "She usually measures the flour with a cup, though her brother thinks a scale is a better choice.",
)
_OTHER_VOICES = {
    "f": "af_alloy af_aoede af_jessica af_kore af_nova af_river af_sky bf_alice bf_isabella bf_lily",
    "m": "am_adam am_echo am_eric am_liam am_onyx bm_daniel bm_fable bm_lewis",
}
_BUILT_IN_SHARE = 0.76
_SHIFTED_SHARE = 0.45
_FRAGMENT_SHARE = 0.09
_ECHO_SHARE = 0.04
KOKORO_FRAME = 2.5  # of our frames
KOKORO_LAG = 5  # of our frames: how far its durations run behind its audio
VOICED_HZ = 60
_RISE_SEMITONES = 5
# Frames that are kept around the sound.
_LEAD = 7
_TAIL = 30  # after a sentence, for the reverberation to die away
_SHORT_TAIL = 12  # after a part of one


@dataclass(frozen=True)
class EnglishReading:
    text: str
    phonemes: str
    origin: Origin
    timbre: Blend
    prosody: Blend

    def reshape(self, f0: Samples, durations: np.ndarray) -> Samples:
        """Kokoro's pitch contour (two values a frame), shifted, and rising at the end of a yes-no question."""
        if self.text.endswith("?"):
            stress = max(self.phonemes.rfind("ˈ"), 0)
            f0 = raise_ending(f0, 2 * int(durations[: stress + 1].sum()) - 4)
        return f0 * np.float32(2 ** (self.origin.semitones / 12))

    def utterance(self, audio: Samples, durations: np.ndarray) -> Utterance:
        audio, frames = trim(audio, durations, ends_sentence=self.text[-1] in ".?!")
        return Utterance.measured(self.text, self.phonemes, frames, audio)


def trim(audio: Samples, durations: np.ndarray, ends_sentence: bool) -> tuple[Samples, list[int]]:
    """Trims the silence at both ends of a reading, and carries Kokoro's durations over to our frames."""
    levels = frame_db(audio)
    sound = np.flatnonzero(levels > levels.max() - 45)
    start = max(0, sound[0] - _LEAD)
    tail = _TAIL if ends_sentence else _SHORT_TAIL
    stop = min(len(levels), sound[-1] + tail)
    frames = max(stop - start, len(durations) + 1) // 2 * 2
    ends = (durations.cumsum() * KOKORO_FRAME).round().astype(int) - KOKORO_LAG - start
    least = np.arange(1, len(ends) + 1)  # every token keeps a frame
    ends = np.clip(ends, least, frames - least[::-1] + 1)
    ends[-1] = frames
    padded = np.pad(audio, (0, frames * HOP))
    audio = at_speech_level(padded[start * HOP : (start + frames) * HOP])
    return audio, np.diff(ends, prepend=0).tolist()


def raise_ending(f0: Samples, start: int) -> Samples:
    """From `start` on, the pitch climbs from the median to some semitones above it. Kokoro alone barely rises."""
    voiced = np.flatnonzero(f0 > VOICED_HZ)
    if len(voiced) < 4:
        return f0
    end = voiced[-1]
    start = max(voiced[0], min(start, end - 16))
    along = np.clip((np.arange(len(f0)) - start) / (end - start), 0, 1)
    target = np.median(f0[voiced]) * 2 ** (_RISE_SEMITONES * np.minimum(1.25 * along, 1) / 12)
    pull = np.minimum(4 * along, 1) * (f0 > VOICED_HZ)
    return (f0 * (target / np.maximum(f0, VOICED_HZ)) ** pull).astype(np.float32)


class _KokoroSpeaker(NamedTuple):
    name: str
    timbre: Blend
    prosody: Blend


def _unblended(name: str) -> _KokoroSpeaker:
    voice = (name, name, 1.0)
    return _KokoroSpeaker(name, timbre=voice, prosody=voice)


def _blended(index: int) -> _KokoroSpeaker:
    """Its timbre mixes two voices of one gender, and its prosody two more."""
    draw = random.Random(index)
    gender = "m" if index % 2 else "f"
    names = _OTHER_VOICES[gender].split() + [speaker for speaker in ENGLISH_READERS if speaker[1] == gender]

    def mix() -> Blend:
        return draw.choice(names), draw.choice(names), draw.uniform(0.3, 0.7)

    return _KokoroSpeaker(f"blend-{index}", timbre=mix(), prosody=mix())


def _with_variants(chunks: Iterable[str], draw: random.Random) -> Iterator[str]:
    """Adds what sentence lists lack and people type: a word or two alone, and statements asked as questions."""
    for chunk in chunks:
        yield chunk
        words = chunk.split()
        if draw.random() < _FRAGMENT_SHARE:
            count = draw.choice((1, 1, 1, 2, 3))
            yield " ".join(words[-count:]).rstrip(MARKS) + draw.choice("....!!?,")
        if draw.random() < _ECHO_SHARE and chunk.endswith("."):
            yield chunk[:-1] + "?"


def english_readings(chunks: Iterable[str], blends: int, seed: int = 0) -> list[EnglishReading]:
    """Gives each chunk of text a voice, a pitch and a speed. Readings come sorted by speaker."""
    draw = random.Random(seed)
    built_in = [_unblended(name) for name in ENGLISH_READERS]
    lines = [(text, speaker, False) for text in PRIOR_SENTENCES for speaker in built_in]
    for text in _with_variants(chunks, draw):
        is_blend = blends > 0 and draw.random() > _BUILT_IN_SHARE
        speaker = _blended(draw.randrange(blends)) if is_blend else draw.choice(built_in)
        lines.append((text, speaker, draw.random() < _SHIFTED_SHARE))
    readings = []
    for text, speaker, is_shifted in lines:
        pitch = draw.uniform(-WIDEST, WIDEST)
        speed = draw.uniform(-WIDEST, WIDEST)
        origin = Origin(speaker.name, synthetic=True)
        if is_shifted:
            origin = replace(origin, semitones=round(pitch * UNIT_SEMITONES, 2), speed=round(UNIT_SPEED**speed, 3))
        readings.append(EnglishReading(text, phonemize(text), origin, speaker.timbre, speaker.prosody))
    return sorted(readings, key=lambda reading: reading.origin.speaker)
