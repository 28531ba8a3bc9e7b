"""PL-TTS's emotions, learned by imitating actors with the shipped speech model, which stays frozen.

A built-in voice says each clip with its true timing and pitch, through the emotion's adapters. Only then is that clean
mel given the actor's own spectrum, the room's echo and the clip's noise, and compared with the recording. So none of
those three has to be learned as part of an emotion.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio.spectral import MEL_SCALE, band_power
from studio.core.checkpoint import read_checkpoint
from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS
from studio.models.pl_tts.acting import Acting, time_mean
from studio.models.pl_tts.network import PLNetwork
from studio.nn.acoustic import token_mask
from studio.nn.blocks import masked_mean
from studio.nn.checkpoint import Model
from studio.nn.prosody import ENERGY, FEMALE_PITCH, PITCH
from studio.training.recipe import Data, Losses, Recipe

_SPEECH = CHECKPOINTS / PLNetwork.kind
_FRAMES = 256  # a longer clip is left out
_FEWEST_FRAMES = 60
_ACTED_BANDS = 85  # those under 7.5 kHz, which a recording at 16 kHz holds
_NOISE_RANK = 12  # a band's noise is its level in the frame that is this far from the quietest
_ACTOR_GAIN = 5.0  # an actor is seen in few steps, so their own rows learn so many times as fast
_UNVOICED_WEIGHT = 0.2
_SMOOTHING = 9  # bands over which a mel is averaged to lose its harmonics
_LOUDNESS_FOCUS = 4.0  # how strongly an utterance's usual spectrum is that of its loud frames


def _usual_spectrum(mel: Tensor, inside: Tensor) -> Tensor:
    """(batch, 1, MELS): the smooth mean of the louder frames."""
    loudness = mel[..., :_ACTED_BANDS].mean(-1, keepdim=True)
    spectrum = time_mean(mel, inside * (_LOUDNESS_FOCUS * loudness).exp())
    return F.avg_pool1d(spectrum, _SMOOTHING, 1, _SMOOTHING // 2, count_include_pad=False)


class EmotionsRecipe(Recipe):
    Network = Acting
    rate = 2e-3
    gpu_batch = 64
    compiles = False
    captures = False
    buckets = (0, 1, 2, 3)  # from the shortest quarter of the clips to the longest

    @classmethod
    def build(cls, settings: dict[str, Any]) -> Model:
        speech = read_checkpoint(_SPEECH)
        widths = {name: speech.settings[name] for name in ("text_width", "frame_width")}
        return super().build(settings | widths | {"speech": speech.digest})

    def __init__(self, model: Acting, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        self.speech = PLNetwork.load(_SPEECH).frozen(self.device)
        self.decoder = self.speech.acoustic.renderer.decoder
        data.config = self.speech.config
        corpus = data.corpus
        if len(corpus.speakers) > model.config.actors:
            raise StudioError(f"The corpus has {len(corpus.speakers)} actors. Add --set actors={len(corpus.speakers)}.")
        self.amounts = corpus.column(
            [row.strength * (row.emotion == emotion) for emotion in model.config.emotions] for row in corpus.rows
        )
        # In a noisy room, a pause that the aligner found is most often its mistake.
        unbroken = corpus.column("," not in row.phonemes for row in corpus.rows)
        short = unbroken & corpus.fits & (corpus.frames >= _FEWEST_FRAMES) & (corpus.frames <= _FRAMES)
        neutral = short & ~self.amounts.any(1)
        usable = short & torch.isin(corpus.speaker, corpus.speaker[neutral])
        if not self.amounts[usable].any(0).all():
            raise StudioError(
                f"The corpus needs short clips of {', '.join(model.config.emotions)}, by actors who also speak "
                "neutrally. Prepare CREMA-D with `tts-studio corpus`."
            )
        self.pool = corpus.pool(usable, built_in=1, synthetic=1, recorded=1)
        self.length = int(token_mask(corpus.tokens[usable]).sum(1).max())
        self.is_female = corpus.column(voice.gender == "female" for voice in self.speech.config.voices)
        neutral_rows = neutral.nonzero()[:, 0]
        self.actor_prosody, self.actor_spectrum = self._neutral_means(neutral_rows)
        self.voice_spectrum = torch.stack(
            [self._spectrum_of(voice, neutral_rows) for voice in range(len(self.is_female))]
        )
        self._gates = self.amounts[:0]  # of the batch that is being decoded
        for name, adapters in zip(model.layer_names, model.adapters, strict=True):
            self.decoder.get_submodule(name).register_forward_hook(partial(self._adapted, adapters))

    def _adapted(self, adapters: nn.Module, _: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        return output + adapters(*inputs, self._gates)

    def _neutral_means(self, neutral: Tensor) -> tuple[Tensor, Tensor]:
        """Each actor's (speakers, 1, 3) mean prosody and (speakers, 1, MELS) usual spectrum, with no emotion."""
        corpus = self.data.corpus
        at, inside = corpus.whole(neutral, _FRAMES)
        spectra = _usual_spectrum(corpus.mel[at].float(), inside[..., None])
        prosodies = time_mean(corpus.prosody[neutral], token_mask(corpus.tokens[neutral]))
        whose = F.normalize(F.one_hot(corpus.speaker[neutral], len(corpus.speakers)).T.float(), p=1)
        return (whose @ prosodies[:, 0])[:, None], (whose @ spectra[:, 0])[:, None]

    @torch.no_grad()
    def _spectrum_of(self, voice: int, neutral: Tensor) -> Tensor:
        """(1, MELS): a built-in voice's usual spectrum, on the words of some of those clips."""
        rows = neutral[: self.cpu_batch]
        text, prosody, style = self._plain(rows, torch.full_like(rows, voice))
        _, inside = self.data.corpus.whole(rows, _FRAMES)
        durations = self.data.corpus.durations[rows, : self.length]
        decoded = self.speech.acoustic.renderer.decode(text, prosody, durations, torch.zeros_like(inside), style)
        return _usual_spectrum(decoded.mean, inside[..., None]).mean(0)

    @torch.no_grad()
    def _plain(self, rows: Tensor, voices: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The encoded text, the prosody and the style, as those built-in voices have them with no emotion."""
        speech = self.speech
        tokens = self.data.corpus.tokens[rows, : self.length]
        no_style = torch.zeros(len(rows), len(speech.config.axes), device=self.device)
        text = speech.acoustic.text(tokens)
        return text, *speech(text, token_mask(tokens), speech.speaker(voices), speech.register(voices), no_style)

    def _voices_like(self, actors: Tensor) -> Tensor:
        """For each, a random built-in voice of their gender."""
        is_female = self.actor_prosody[actors, :, PITCH] > FEMALE_PITCH
        chance = torch.rand(len(actors), len(self.is_female), device=self.device)
        return (chance + (self.is_female == is_female)).argmax(1)

    def _in_the_room(self, mel: Tensor, recorded: Tensor, inside: Tensor) -> Tensor:
        """A clean mel with the room's echo and the recording's own noise."""
        echo = self.model.actor_echo.softmax(0).flip(0)
        power = F.pad(band_power(mel), (0, 0, len(echo) - 1, 0))
        echoed = power.unfold(1, len(echo), 1) @ echo
        noise = recorded.masked_fill(~inside, torch.inf).topk(_NOISE_RANK, dim=1, largest=False).values[:, -1:]
        return (echoed + band_power(noise)).log() / (2 * MEL_SCALE)

    def _prosody_losses(self, rows: Tensor, plain: Tensor) -> Losses:
        corpus = self.data.corpus
        mask = token_mask(corpus.tokens[rows, : self.length])
        as_actor = plain - time_mean(plain, mask) + self.actor_prosody[corpus.speaker[rows]]
        as_actor = as_actor + self.model.actor_prosody(plain, mask, torch.ones_like(self.amounts[rows, :1]))
        acted = (as_actor + self.model.prosody(plain, mask, self.amounts[rows]))[..., :ENERGY]
        true = corpus.prosody[rows, : self.length, :ENERGY]

        def spread(prosody: Tensor) -> Tensor:
            return time_mean((prosody - time_mean(prosody, mask)).abs(), mask)

        # Actors stress different words, so the contour that is nearest to them all is flatter than any of theirs.
        return {
            "prosody": 2 * masked_mean(F.smooth_l1_loss(acted, true, reduction="none", beta=0.3), mask),
            "spread": (spread(acted) - spread(true)).abs().mean(),
        }

    def losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        drawn = self.pool.draw(self.batch * len(self.buckets), held_out)
        rows = drawn[corpus.frames[drawn].argsort()].split(self.batch)[bucket]
        actors = corpus.speaker[rows]
        voices = self._voices_like(actors)
        at, inside = corpus.whole(rows, (int(corpus.frames[rows].max()) + 1) // 2 * 2)
        pitch = corpus.pitch[at]
        recorded = corpus.mel[at].float()
        text, prosody, style = self._plain(rows, voices)
        style = style + _ACTOR_GAIN * self.model.actor_styles[actors]
        # A recording's energy holds its noise, so the voice keeps its own.
        spoken = torch.cat([corpus.prosody[rows, : self.length, :ENERGY], prosody[..., ENERGY:]], -1)
        frames = torch.arange(at.shape[1], device=self.device).expand_as(at)
        self._gates = F.pad(self.amounts[rows], (0, 1), value=1)
        with self.autocast():
            hidden, contour = self.decoder.spread(text, spoken, corpus.durations[rows, : self.length], frames, style)
            mel = self.decoder.voice(hidden, pitch, style).mean
        as_actor = mel - self.voice_spectrum[voices] + self.actor_spectrum[actors]
        as_actor = as_actor + _ACTOR_GAIN * self.model.actor_spectra[actors]
        missed = self._in_the_room(as_actor, recorded, inside[..., None]) - recorded
        return self._prosody_losses(rows, prosody) | {
            "mel": 3 * masked_mean(missed[..., :_ACTED_BANDS].abs(), inside[..., None]),
            "contour": 2 * masked_mean((contour - pitch).abs() * (_UNVOICED_WEIGHT + corpus.voiced[at]), inside),
        }
