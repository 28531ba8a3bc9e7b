"""Transcripts of users' recordings."""

from collections.abc import Iterator

import torch

from studio.audio import FRAME_RATE, HOP, SAMPLE_RATE, Samples
from studio.audio.files import resample
from studio.audio.level import frame_db
from studio.catalog import WHISPER
from studio.models.parts import Parts
from studio.nn.precision import matrix_type
from studio.pretrained import load_pretrained

_RATE = 16_000  # Hz
_LONGEST, _SHORTEST = 28 * FRAME_RATE, 14 * FRAME_RATE  # of a piece; Whisper hears at most 30 s
_QUIET_FRAMES = 20


def _pieces(audio: Samples) -> Iterator[Samples]:
    """Cuts at the quietest fifth of a second within reach."""
    levels, first = torch.tensor(frame_db(audio)), 0
    while len(levels) - first > _LONGEST:
        reach = levels[first + _SHORTEST : min(first + _LONGEST, len(levels) - FRAME_RATE)]
        cut = first + _SHORTEST + int(reach.unfold(0, _QUIET_FRAMES, 1).mean(1).argmin()) + _QUIET_FRAMES // 2
        yield audio[first * HOP : cut * HOP]
        first = cut
    yield audio[first * HOP :]


class Whisper:
    def __init__(self, parts: Parts) -> None:
        self.dtype = matrix_type(parts.device)
        self.processor = load_pretrained("WhisperProcessor", WHISPER)
        self.model = load_pretrained("WhisperForConditionalGeneration", WHISPER, dtype=self.dtype).to(parts.device)

    def transcribe(self, audio: Samples) -> str:
        """`audio` is at the speech level. A piece far under it is a pause, of which Whisper would make up words."""
        texts = []
        for piece in _pieces(audio):
            if frame_db(piece).max() < -45:
                continue
            heard = self.processor(resample(piece, SAMPLE_RATE, _RATE), sampling_rate=_RATE, return_tensors="pt")
            features = heard.input_features.to(self.model.device, self.dtype)
            most = 16 + 8 * len(piece) // SAMPLE_RATE  # tokens: far more than anyone says, and an end to any loop
            tokens = self.model.generate(features, language="en", task="transcribe", max_new_tokens=most)
            texts.append(self.processor.batch_decode(tokens, skip_special_tokens=True)[0].strip())
        return " ".join(filter(None, texts))
