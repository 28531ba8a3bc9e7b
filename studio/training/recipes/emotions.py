"""PL-TTS's emotions, learned by imitating actors with the shipped speech model, which stays frozen.

A built-in voice says each clip with its true timing and pitch. The emotion changes that clean mel. Only then is it
given the actor's own spectrum, the room's echo and the clip's noise, and compared with the recording. So none of those
three has to be learned as part of an emotion.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio.spectral import MEL_SCALE, band_power
from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS
from studio.models.pl_tts.acting import ACTED_BANDS, Acting, time_mean, usual_spectrum
from studio.models.pl_tts.network import PLNetwork
from studio.nn.acoustic import token_mask
from studio.nn.blocks import masked_mean
from studio.nn.prosody import ENERGY, FEMALE_PITCH, PITCH
from studio.training.corpus import MAX_TOKENS
from studio.training.recipe import Data, Losses, Recipe

_FRAMES = 256  # a longer clip is left out
_FEWEST_FRAMES = 60
_NOISE_RANK = 12  # a band's noise is its level in the frame that is this far from the quietest
_RESTRAINT = 0.3  # keeps a change at zero where noise hides it


class EmotionsRecipe(Recipe):
    Network = Acting
    rate = 6e-3
    gpu_batch = 64
    compiles = False
    captures = False

    def __init__(self, model: Acting, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        self.speech = PLNetwork.load(CHECKPOINTS / "pl-tts").frozen(self.device)
        data.config = self.speech.config
        corpus = data.corpus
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
        self.length = min(MAX_TOKENS, int(token_mask(corpus.tokens[usable]).sum(1).max()))
        self.is_female = corpus.column(voice.gender == "female" for voice in self.speech.config.voices)
        self.actor_prosody, self.actor_spectrum = self._neutral_means(neutral.nonzero()[:, 0])

    def _neutral_means(self, neutral: Tensor) -> tuple[Tensor, Tensor]:
        """Each actor's (speakers, 1, 3) mean prosody and (speakers, 1, MELS) usual spectrum, with no emotion."""
        corpus = self.data.corpus
        at, inside = corpus.whole(neutral, _FRAMES)
        spectra = usual_spectrum(corpus.mel[at].float(), inside[..., None])
        prosodies = time_mean(corpus.prosody[neutral], token_mask(corpus.tokens[neutral]))
        whose = F.normalize(F.one_hot(corpus.speaker[neutral], len(corpus.speakers)).T.float(), p=1)
        return (whose @ prosodies[:, 0])[:, None], (whose @ spectra[:, 0])[:, None]

    @torch.no_grad()
    def _plain(self, rows: Tensor, tokens: Tensor, pitch: Tensor) -> tuple[Tensor, Tensor]:
        """The prosody of a built-in voice of the actor's gender, and its mean mel at the clip's timing and pitch."""
        corpus = self.data.corpus
        speech = self.speech
        is_female = self.actor_prosody[corpus.speaker[rows], :, PITCH] > FEMALE_PITCH
        voice = (torch.rand(len(rows), len(self.is_female), device=self.device) + (self.is_female == is_female)).argmax(
            1
        )
        no_style = torch.zeros(len(rows), len(speech.config.axes), device=self.device)
        frames = torch.arange(_FRAMES, device=self.device).expand(len(rows), -1)
        decoder = speech.acoustic.renderer.decoder
        with self.autocast():
            text = speech.acoustic.text(tokens)
            prosody, style = speech(text, token_mask(tokens), speech.speaker(voice), speech.register(voice), no_style)
            # A recording's energy holds its noise, so the voice keeps its own.
            spoken = torch.cat([corpus.prosody[rows, : self.length, :ENERGY], prosody[..., ENERGY:]], -1)
            hidden, _ = decoder.spread(text, spoken, corpus.durations[rows, : self.length], frames, style)
            return prosody, decoder.voice(hidden, pitch, style).mean

    def _in_the_room(self, mel: Tensor, recorded: Tensor, inside: Tensor) -> Tensor:
        """A clean mel with the room's echo and the recording's own noise."""
        echo = self.model.echo.softmax(0).flip(0)
        power = F.pad(band_power(mel), (0, 0, len(echo) - 1, 0))
        echoed = power.unfold(1, len(echo), 1) @ echo
        noise = recorded.masked_fill(~inside, torch.inf).topk(_NOISE_RANK, dim=1, largest=False).values[:, -1:]
        return (echoed + band_power(noise)).log() / (2 * MEL_SCALE)

    def _prosody_losses(self, rows: Tensor, plain: Tensor, mask: Tensor) -> Losses:
        corpus = self.data.corpus
        as_actor = plain - time_mean(plain, mask) + self.actor_prosody[corpus.speaker[rows]]
        as_actor = as_actor + self.model.actors.prosody(plain, mask, torch.ones_like(self.amounts[rows, :1]))
        acted = (as_actor + self.model.emotions.prosody(plain, mask, self.amounts[rows]))[..., :ENERGY]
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
        rows = self.pool.draw(self.batch, held_out)
        tokens = corpus.tokens[rows, : self.length]
        at, inside = corpus.whole(rows, _FRAMES)
        inside = inside[..., None]
        pitch = corpus.pitch[at]
        recorded = corpus.mel[at].float()
        prosody, plain = self._plain(rows, tokens, pitch)
        change = self.model.emotions.spectrum(plain, pitch, inside, self.amounts[rows])
        as_actor = plain - usual_spectrum(plain, inside) + self.actor_spectrum[corpus.speaker[rows]]
        as_actor = as_actor + self.model.actors.spectrum(plain, pitch, inside, torch.ones_like(pitch[:, :1]))
        missed = self._in_the_room(as_actor + change, recorded, inside) - recorded
        error = 3 * missed.abs() + _RESTRAINT * change.square()
        mel_loss = masked_mean(error[..., :ACTED_BANDS], inside)
        return self._prosody_losses(rows, prosody, token_mask(tokens)) | {"mel": mel_loss}
