"""Transcripts of users' recordings."""

from studio.audio import SAMPLE_RATE, Samples
from studio.audio.files import resample
from studio.audio.level import cut_at_pauses, frame_db
from studio.models.loader import ModelLoader
from studio.nn.pretrained import load_frozen, load_processor
from studio.runtime.precision import matrix_type
from studio.systems.checkpoints import WHISPER

_RATE = 16_000  # Hz
_LONGEST = 28  # seconds of a piece; Whisper hears at most 30


class Whisper:
    def __init__(self, loader: ModelLoader) -> None:
        self.dtype = matrix_type(loader.device)
        self.processor = load_processor(WHISPER, "WhisperProcessor")
        self.model = load_frozen(WHISPER, "WhisperForConditionalGeneration", self.dtype).to(loader.device)

    def transcribe(self, audio: Samples) -> str:
        """`audio` is at the speech level. A piece far under it is a pause, of which Whisper would make up words."""
        texts = []
        for piece in cut_at_pauses(audio, SAMPLE_RATE, _LONGEST):
            if frame_db(piece).max() < -45:
                continue
            heard = self.processor(resample(piece, SAMPLE_RATE, _RATE), sampling_rate=_RATE, return_tensors="pt")
            features = heard.input_features.to(self.model.device, self.dtype)
            most = 16 + 8 * len(piece) // SAMPLE_RATE  # tokens: far more than anyone says, and an end to any loop
            tokens = self.model.generate(features, language="en", task="transcribe", max_new_tokens=most)
            texts.append(self.processor.batch_decode(tokens, skip_special_tokens=True)[0].strip())
        return " ".join(filter(None, texts))
