"""What Kokoro reads for the synthetic corpus, in which voice, and how its audio becomes an utterance."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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
KOKORO_FRAME, KOKORO_LAG = 2.5, 5  # in our frames: its frame, and how far its durations run behind its audio
VOICED_HZ = 60
_RISE_SEMITONES = 5
_LEAD, _TAIL, _SHORT_TAIL = 7, 30, 12  # frames around the sound. After a sentence, the room must have time to die away


@dataclass(frozen=True)
class Reading:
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
        audio, frames = trim(audio, durations, self.text[-1] in ".?!")
        return Utterance.measured(self.text, self.phonemes, frames, audio)


def trim(audio: Samples, durations: np.ndarray, ends_sentence: bool) -> tuple[Samples, list[int]]:
    """Trims the silence at both ends of a reading, and carries Kokoro's durations over to our frames."""
    levels = frame_db(audio)
    sound = np.flatnonzero(levels > levels.max() - 45)
    start = max(0, sound[0] - _LEAD)
    tail = _TAIL if ends_sentence else _SHORT_TAIL
    frames = max(min(len(levels), sound[-1] + tail) - start, len(durations) + 1) // 2 * 2
    ends = (durations.cumsum() * KOKORO_FRAME).round().astype(int) - KOKORO_LAG - start
    least = np.arange(1, len(ends) + 1)  # every token keeps a frame
    ends = np.clip(ends, least, frames - least[::-1] + 1)
    ends[-1] = frames
    audio = at_speech_level(np.pad(audio, (0, frames * HOP))[start * HOP : (start + frames) * HOP])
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


def _alone(speaker: str) -> tuple[str, Blend, Blend]:
    return speaker, (speaker, speaker, 1.0), (speaker, speaker, 1.0)


def _blend(index: int) -> tuple[str, Blend, Blend]:
    draw = random.Random(index)
    gender = "fm"[index % 2]
    names = _OTHER_VOICES[gender].split() + [speaker for speaker in ENGLISH_READERS if speaker[1] == gender]
    timbre, prosody = ((draw.choice(names), draw.choice(names), draw.uniform(0.3, 0.7)) for _ in range(2))
    return f"blend-{index}", timbre, prosody


def _with_variants(chunks: Iterable[str], draw: random.Random) -> Iterator[str]:
    """Adds what sentence lists lack and people type: a word or two alone, and statements asked as questions."""
    for chunk in chunks:
        yield chunk
        words = chunk.split()
        if draw.random() < _FRAGMENT_SHARE:
            yield " ".join(words[-draw.choice((1, 1, 1, 2, 3)) :]).rstrip(MARKS) + draw.choice("....!!?,")
        if draw.random() < _ECHO_SHARE and chunk.endswith("."):
            yield chunk[:-1] + "?"


def cast(chunks: Iterable[str], blends: int, seed: int = 0) -> list[Reading]:
    """Gives each chunk of text a voice, a pitch and a speed. Readings come sorted by speaker."""
    draw = random.Random(seed)
    built_in = [_alone(speaker) for speaker in ENGLISH_READERS]
    parts = [(text, voice, False) for text in PRIOR_SENTENCES for voice in built_in]
    for text in _with_variants(chunks, draw):
        voice = _blend(draw.randrange(blends)) if blends and draw.random() > _BUILT_IN_SHARE else draw.choice(built_in)
        parts.append((text, voice, draw.random() < _SHIFTED_SHARE))
    readings = []
    for text, (speaker, timbre, prosody), shifted in parts:
        pitch, speed = (shifted * draw.uniform(-WIDEST, WIDEST) for _ in range(2))
        origin = Origin(speaker, True, round(pitch * UNIT_SEMITONES, 2), round(UNIT_SPEED**speed, 3))
        readings.append(Reading(text, phonemize(text), origin, timbre, prosody))
    return sorted(readings, key=lambda reading: reading.origin.speaker)
