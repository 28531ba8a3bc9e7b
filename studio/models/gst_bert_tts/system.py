"""GST-BERT-TTS speaking, from a text or from an edited plan."""

import torch
from torch import Tensor

from studio.audio.voice import Voice
from studio.models.cloning.liveliness import measure_liveliness, with_liveliness
from studio.models.gst_bert_tts.network import REFERENCE_FRAMES
from studio.models.gst_bert_tts.plan import Phrase
from studio.models.gst_bert_tts.predictors import load_predictors
from studio.models.loader import ModelLoader
from studio.models.mel_model import MelModel
from studio.models.samples import reference_mel, samples_of
from studio.models.speech_model import Speech, Synthesizer
from studio.models.utterances import Utterance
from studio.nn.acoustic import token_mask
from studio.nn.prosody import DURATION, ENERGY
from studio.systems.request import Request
from studio.text import Chunk

_UNDERTRAINED = "This predictor is undertrained, and gets more accents wrong than the dictionary does."


class GSTBertTTS(MelModel):
    def __init__(self, loader: ModelLoader) -> None:
        self._predict = load_predictors(loader)
        self.network = self._predict.network
        super().__init__(loader, self.network)

    def style(self, voice: str | Voice) -> Tensor:
        if isinstance(voice, str):
            return self.network.voice_styles[self.config.voice_index(voice), None]
        return self.loader.of_voice(voice, self.network, lambda: self._mean_style(voice))

    def _mean_style(self, voice: Voice) -> Tensor:
        """GST-BERT-TTS Eq. 5: the mean style, over stretches as long as those of training."""
        mel = reference_mel(samples_of(self.loader, voice))[0].to(self.device)
        stretches = mel.unfold(0, min(len(mel), REFERENCE_FRAMES), REFERENCE_FRAMES // 2).mT
        return self.network.gst(stretches).mean(0, keepdim=True)

    def _liveliness(self, voice: str | Voice) -> float:
        """A clone's clips are English, so no other language's model can be measured on them."""
        if isinstance(voice, str) or self.config.language != "en":
            return 1.0

        def predict(utterance: Utterance) -> Tensor:
            chunk = Chunk(utterance.text, 0.0, "en", utterance.phonemes, tokens=(), words=())
            return self._predict(chunk, self.tokens(chunk.phonemes), self.style(voice), "bert")[1]

        key = (self.network, "liveliness")
        return self.loader.of_voice(voice, key, lambda: measure_liveliness(samples_of(self.loader, voice), predict))

    def _prosody(self, chunk: Chunk, voice: str | Voice, predictor: str) -> tuple[Tensor, Tensor]:
        """The encoded phonemes and their prosody."""
        text, prosody = self._predict(chunk, self.tokens(chunk.phonemes), self.style(voice), predictor)
        return text, with_liveliness(prosody, len(chunk.tokens), self._liveliness(voice))

    def phrase(self, chunk: Chunk, voice: str | Voice, predictor: str) -> Phrase:
        _, prosody = self._prosody(chunk, voice, predictor)
        predicted = prosody[0, : len(chunk.tokens)].cpu().numpy()
        return Phrase(self._predict.as_predicted(chunk, predicted, predictor), predicted)

    def say_planned(self, phrase: Phrase, request: Request, generator: torch.Generator) -> Speech:
        tokens = self.tokens(phrase.chunk.phonemes)
        style = self.style(request.voice)
        text = self.network.acoustic.text(tokens)
        prosody = torch.tensor(phrase.predicted)[None]
        if phrase.reread:
            own = self.network.acoustic.adaptor(text, token_mask(tokens), style).cpu()
            for span in (phrase.chunk.words[index].span for index in phrase.reread):
                prosody[:, span, [DURATION, ENERGY]] = own[:, span, [DURATION, ENERGY]]
        return self.render(phrase.chunk, text, prosody, style, request, generator)

    def synthesizer(self, request: Request) -> Synthesizer:
        style = self.style(request.voice)
        predictor = request.settings.predictor or "bert"

        def say(chunk: Chunk, generator: torch.Generator) -> Speech:
            text, prosody = self._prosody(chunk, request.voice, predictor)
            return self.render(chunk, text, prosody, style, request, generator)

        undertrained = predictor in getattr(self.config, "undertrained", ())
        return Synthesizer(say, request.voice_name, notes=(_UNDERTRAINED,) if undertrained else ())
