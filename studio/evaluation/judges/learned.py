"""The models that judge speech. No loss or filter of training data uses them, and no take is chosen by them.

Two have another job as well. Whisper-base, which judges WER, also transcribes the clips that users clone from or edit.
The SSL vocoder reads an early layer of wav2vec2, the second recogniser.
"""

import contextlib
import io
import tempfile
import warnings
from collections.abc import Sequence
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import jiwer
import numpy as np
import torch

from studio.audio import Samples
from studio.audio.files import Recording, resample
from studio.audio.level import cut_at_pauses
from studio.audio.take import Take
from studio.nn.pretrained import load_frozen, load_processor
from studio.runtime.precision import matrix_type

RATE = 16_000  # Hz, of every judge
WHISPER = "openai/whisper-base"
WAV2VEC2 = "facebook/wav2vec2-base-960h"
BATCH = 16
_MOST_TOKENS = 440  # that Whisper can write after its prompt

type Sound = Recording | Take


def resampled(sound: Sound) -> Samples:
    return resample(sound.audio, sound.sample_rate, RATE)


def centroid(embeddings: Samples) -> Samples:
    mean = embeddings.mean(axis=0)
    return mean / np.linalg.norm(mean)


def pesq(original: Sound, rebuilt: Sound) -> float:
    """Wide-band PESQ (ITU-T P.862.2)."""
    from pesq import pesq as measure

    return float(measure(RATE, resampled(original), resampled(rebuilt), "wb"))


class Judges:
    """Each loads on first use."""

    def __init__(self, device: torch.device | str = "cpu", whisper: str = WHISPER, language: str = "en") -> None:
        self.device = torch.device(device)
        self.whisper = whisper
        self.language = language
        self.precision = matrix_type(self.device)

    @torch.inference_mode()
    def transcribe(self, sounds: Sequence[Sound]) -> list[str]:
        """Whisper's greedy transcripts."""
        owners = []
        pieces = []
        for index, sound in enumerate(sounds):
            for piece in cut_at_pauses(resampled(sound), RATE):
                owners.append(index)
                pieces.append(piece)
        transcripts = []
        for start in range(0, len(pieces), BATCH):
            transcripts += self._transcribe_batch(pieces[start : start + BATCH])
        texts = [""] * len(sounds)
        for owner, transcript in zip(owners, transcripts, strict=True):
            texts[owner] = f"{texts[owner]} {transcript.strip()}".strip()
        return texts

    def _transcribe_batch(self, pieces: list[Samples]) -> list[str]:
        processor = self._whisper_processor
        mels = processor(pieces, sampling_rate=RATE, return_tensors="pt").input_features
        # Far more tokens than anyone says: the limit only ends a recogniser's loop.
        tokens_a_second = 10 if self.language == "en" else 20
        most = min(_MOST_TOKENS, 20 + tokens_a_second * max(map(len, pieces)) // RATE)
        tokens = self._whisper.generate(
            mels.to(self.device, self.precision), language=self.language, task="transcribe", max_new_tokens=most
        )
        return processor.batch_decode(tokens, skip_special_tokens=True)

    @torch.inference_mode()
    def transcribe_again(self, sounds: Sequence[Sound]) -> list[str]:
        """The second recogniser: wav2vec2, which has no language model to guess with."""
        processor, model = self._wav2vec2

        def read(audio: Samples) -> str:
            values = processor(audio, sampling_rate=RATE, return_tensors="pt").input_values
            return processor.decode(model(values.to(self.device, self.precision)).logits[0].argmax(-1))

        return [" ".join(map(read, cut_at_pauses(resampled(sound), RATE))) for sound in sounds]

    def normalize(self, text: str) -> str:
        return self._whisper_processor.tokenizer.normalize(text)

    def align(self, texts: Sequence[str], transcripts: Sequence[str]) -> jiwer.WordOutput:
        """Word errors, pooled over all the texts, after Whisper's English normaliser on both sides."""
        return jiwer.process_words(list(map(self.normalize, texts)), list(map(self.normalize, transcripts)))

    def errors(self, texts: Sequence[str], transcripts: Sequence[str]) -> tuple[list[int], list[int]]:
        """The word errors in each transcript, and the words in each text."""
        each = [self.align([text], [transcript]) for text, transcript in zip(texts, transcripts, strict=True)]
        errors = [aligned.substitutions + aligned.deletions + aligned.insertions for aligned in each]
        words = [len(aligned.references[0]) for aligned in each]
        return errors, words

    def wer(self, texts: Sequence[str], sounds: Sequence[Sound]) -> float:
        """In per cent."""
        return 100 * self.align(texts, self.transcribe(sounds)).wer

    @torch.inference_mode()
    def mos(self, sounds: Sequence[Sound]) -> list[float]:
        """Predicted by Distill-MOS."""
        return [self._distill_mos(torch.from_numpy(resampled(sound))[None].to(self.device)).item() for sound in sounds]

    def dnsmos(self, sounds: Sequence[Sound]) -> list[float]:
        """The second predictor of quality: DNSMOS P.835, overall."""
        from speechmos import dnsmos

        return [float(dnsmos.run(resampled(sound).clip(-1, 1), RATE)["ovrl_mos"]) for sound in sounds]

    def embed(self, sounds: Sequence[Sound]) -> Samples:
        """Resemblyzer's unit vectors: (sounds, 256)."""
        encoder, preprocess = self._resemblyzer
        return np.stack([encoder.embed_utterance(preprocess(resampled(sound))) for sound in sounds])

    def similarity(self, sounds: Sequence[Sound], references: Sequence[Sound]) -> list[float]:
        """Each sound's cosine to the speaker of the references."""
        return (self.embed(sounds) @ centroid(self.embed(references))).tolist()

    @cached_property
    def _whisper_processor(self) -> Any:
        return load_processor(self.whisper, "WhisperProcessor")

    @cached_property
    def _whisper(self) -> Any:
        return load_frozen(self.whisper, "WhisperForConditionalGeneration", self.precision).to(self.device)

    @cached_property
    def _wav2vec2(self) -> tuple[Any, Any]:
        model = load_frozen(WAV2VEC2, "Wav2Vec2ForCTC", self.precision).to(self.device)
        return load_processor(WAV2VEC2, "Wav2Vec2Processor"), model

    @cached_property
    def _distill_mos(self) -> Any:
        import distillmos

        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            return distillmos.ConvTransformerSQAModel().to(self.device).eval()

    @cached_property
    def _resemblyzer(self) -> tuple[Any, Any]:
        with warnings.catch_warnings(action="ignore"):  # it imports names that SciPy and setuptools deprecate
            from resemblyzer import VoiceEncoder, preprocess_wav
        # Its weights are in a format that torch reads only as a full pickle, so it is given a copy in the new one.
        # They come in the package, and are trusted as far as its code is.
        stored = torch.load(str(files("resemblyzer") / "pretrained.pt"), map_location="cpu", weights_only=False)
        with tempfile.TemporaryDirectory() as folder:
            weights = Path(folder, "weights.pt")
            torch.save({"model_state": stored["model_state"]}, weights)
            return VoiceEncoder(self.device, verbose=False, weights_fpath=weights), preprocess_wav
