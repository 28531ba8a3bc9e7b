"""Stable-TTS: the backbone, the prosody codes and their language model, all at once."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio.spectral import mel_spectrogram
from studio.models.stable_tts.codes import LOW_BANDS, Quantised
from studio.models.stable_tts.network import PRIOR_FRAMES, PRIOR_TOKENS, StableNetwork
from studio.nn.acoustic import token_mask
from studio.nn.blocks import masked_mean
from studio.training.corpora.script import PRIOR_SENTENCES
from studio.training.recipe import Data, Losses
from studio.training.recipes.mel import CROP_FRAMES, AdversarialStage, MelSystemRecipe, prosody_loss


def codebook_loss(quantised: Quantised, mask: Tensor) -> Tensor:
    """Pulls vectors and their entries together, and keeps every entry in use."""
    commitment = masked_mean(1 - quantised.closeness.amax(-1, keepdim=True), mask)
    use = ((20 * quantised.closeness).softmax(-1) * mask).sum((0, 1)) / mask.sum()
    return 0.5 * commitment + 0.1 * (use * (use * len(use) + 1e-6).log()).sum()


class StableRecipe(MelSystemRecipe):
    Network = StableNetwork

    def __init__(self, model: StableNetwork, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        self.pool = data.corpus.pool(data.corpus.fits, built_in=0.42, synthetic=0.12, recorded=0.46)

    def losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        model = self.model
        # Utterances come in pairs by one speaker, and each is the other's prompt.
        rows = self.pool.draw((self.batch + 1) // 2, held_out)
        rows = torch.cat([rows, corpus.partner(rows)])
        tokens = corpus.tokens[rows]
        statistics = corpus.statistics[rows]
        true = corpus.prosody[rows]
        mask = token_mask(tokens)
        half = len(rows) // 2
        reference = self.reference_mel(corpus.reference(rows), degraded_share=0.35)
        at, _ = corpus.whole(rows)
        low_bands = corpus.mel[:, :LOW_BANDS][at].float()
        with self.autocast():
            text = model.acoustic.text(tokens)
            style = model.style(model.timbre(reference), statistics)
            quantised = model.encoder(low_bands, corpus.durations[rows], statistics)
            codes = quantised.codes
            prompt = model.language.read_prompt(text.detach(), codes, mask)
            context = model.language.context(text, mask, prompt.roll(half, 0), mask.roll(half, 0))
            # Some of the codes that the language model is fed are wrong, so that it learns to recover from its errors.
            corrupted = self.dropout_mask(0.15, *codes.shape)
            history = torch.where(corrupted, torch.randint_like(codes, model.config.codes), codes)
            logits = model.language(context, history)
            # At synthesis the codes are the language model's guesses, so the adaptor learns to live with those too.
            # A quarter of the rows get none of them, a quarter get only guesses, and the rest a mix.
            chance = torch.rand_like(true[..., :1])
            guessed_share = 2 * torch.rand_like(statistics[:, :1, None]) - 0.5
            guesses = model.encoder.vectors(logits.argmax(-1)).detach()
            vectors = torch.where(chance < guessed_share, guesses, quantised.vectors)
            predicted = model.prosody(text, mask, vectors, style, statistics)
            meaning = model.code_meaning(quantised.vectors).float() + F.pad(statistics[:, None, :1], (0, 1))
        crop, voiced = corpus.crop(rows, CROP_FRAMES)
        losses, _ = self.rendering_losses(rows, text, true, style, crop, voiced)
        return losses | {
            "prosody": prosody_loss(predicted, true, mask),
            "code meaning": prosody_loss(meaning * 2, true[..., 1:] * 2, mask) / 4,
            "codebook": codebook_loss(quantised, mask),
            "language": 0.1 * masked_mean(F.cross_entropy(logits.mT, codes, reduction="none"), mask[..., 0]),
        }

    def finish(self) -> None:
        corpus = self.data.corpus
        model = self.model
        priors = self.model.priors
        for voice, speaker in enumerate(corpus.voice_speakers):
            rows = corpus.plain_rows(speaker, 64)
            model.voice_timbres[voice] = model.timbre(mel_spectrogram(corpus.reference(rows))).mean(0)
            model.voice_statistics[voice] = corpus.statistics[rows].mean(0)
        for index in range(len(priors.mel)):
            sentence, voice = divmod(index, len(corpus.voices))
            row = self._prior_sample(corpus.voice_speakers[voice], PRIOR_SENTENCES[sentence])
            at, inside = corpus.whole(row, PRIOR_FRAMES)
            priors.mel[index] = corpus.mel[at[0]] * inside.T
            priors.pitch[index] = (corpus.pitch[at] * inside)[0]
            priors.tokens[index] = corpus.tokens[row[0], :PRIOR_TOKENS]
            priors.durations[index] = corpus.durations[row[0], :PRIOR_TOKENS]

    def _prior_sample(self, speaker: int, sentence: str) -> Tensor:
        """The speaker's reading of the sentence or, in a corpus without it, their longest utterance that fits."""
        corpus = self.data.corpus
        fits = (corpus.frames <= PRIOR_FRAMES) & (corpus.tokens[:, PRIOR_TOKENS] == 0)
        reads_it = corpus.column(row.text == sentence for row in corpus.rows)
        # The speaker counts for most, then the sentence, then the usual pitch and speed. Length breaks a tie.
        rank = 4 * (corpus.speaker == speaker) + 2 * reads_it + corpus.plain
        merit = PRIOR_FRAMES * rank + corpus.frames
        return (merit * fits).argmax()[None]


class StableAdversarial(AdversarialStage):
    Network = StableNetwork

    def style(self, rows: Tensor) -> Tensor:
        reference = self.reference_mel(self.data.corpus.reference(rows), degraded_share=0.15)
        with self.autocast():
            timbre = self.stored_or_heard(rows, self.model.voice_timbres, self.model.timbre(reference))
            return self.model.style(timbre, self.data.corpus.statistics[rows])
