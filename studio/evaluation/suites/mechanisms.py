"""Is each paper's mechanism in effect? Held-out figures with its input as it is, and shuffled or taken away."""

import torch
from torch import Tensor

from studio.audio import HOP
from studio.audio.signals import pulse_train
from studio.audio.spectral import mel_spectrogram
from studio.core.paths import CHECKPOINTS
from studio.evaluation.harness import Harness
from studio.evaluation.reports.scoreboard import Row, Table
from studio.models.e3_tts.layout import MAX_CHARACTERS, CanvasLayout, spell
from studio.models.gst_bert_tts.network import SUBWORDS
from studio.models.loader import ModelLoader
from studio.models.wave_trainer_fit.losses import spectral_loss
from studio.models.wave_trainer_fit.vocoder import Vocoder
from studio.nn.acoustic import token_mask
from studio.nn.blocks import AdaptiveBlock, masked_mean
from studio.nn.prosody import PITCH, PITCH_SCALE, token_means
from studio.runtime.precision import reduced_precision
from studio.training.corpora.script import PRIOR_SENTENCES
from studio.training.corpus import Corpus, padded

_UTTERANCES = 200
_BATCH = 32  # for the models that make waveforms
_FEWEST_FRAMES = 120
_E3_FRAMES = 400


class _Utterances:
    """The corpus's utterances by built-in voices, whose texts the models must not have trained on."""

    def __init__(self, corpus: Corpus, limit: int) -> None:
        self.corpus = corpus
        unseen = corpus.column(row.text not in PRIOR_SENTENCES for row in corpus.rows)
        usable = unseen & corpus.fits & corpus.plain & (corpus.voice >= 0) & (corpus.frames >= _FEWEST_FRAMES)
        candidates = usable.nonzero()[:, 0]
        rows = candidates[torch.randperm(len(candidates))[:limit]]
        self.rows = rows
        self.tokens = corpus.tokens[rows]
        self.durations = corpus.durations[rows]
        self.voice = corpus.voice[rows]
        self.mask = token_mask(self.tokens)
        self.at, self.inside = corpus.whole(rows)
        self.texts = [corpus.rows[row].text for row in rows]
        voiced_frames = corpus.voiced[self.at] & self.inside
        self.voiced = token_means(voiced_frames[..., None].float(), self.durations)[..., 0] > 0.5

    def f0_error(self, prosody: Tensor) -> float:
        """Root mean square, in natural-log units, over voiced tokens."""
        missed = (prosody - self.corpus.prosody[self.rows])[..., PITCH] / PITCH_SCALE
        return round(masked_mean(missed.square(), self.voiced).sqrt().item(), 3)


def _rows(column: str, values: dict[str, float]) -> list[Row]:
    return [{"Condition": condition, column: value} for condition, value in values.items()]


def _stable(harness: Harness, data: _Utterances) -> Table:
    system = harness.studio.system("stable-tts")
    network = system.network
    priors = system.network.priors
    statistics = network.voice_statistics[data.voice]
    text = network.acoustic.text(data.tokens)
    style = network.style(network.voice_timbres[data.voice], statistics)

    def prosody(codes: Tensor) -> Tensor:
        return network.prosody(text, data.mask, network.encoder.vectors(codes), style, statistics)

    def continued(voice: Tensor) -> Tensor:
        """The language model's codes, after each voice's prior sample."""
        prompt = system.read_prompt(
            priors.tokens[voice], priors.durations[voice], priors.mel[voice], network.voice_statistics[voice]
        )
        contexts = network.language.context(text, data.mask, *prompt)
        return torch.cat([network.language.continue_codes(context[None]) for context in contexts])

    own = network.encoder(data.corpus.mel[data.at].float(), data.durations, statistics).codes
    real = data.mask[..., 0]
    shuffled = own.masked_scatter(real, own[real][torch.randperm(int(real.sum()))])
    usual = continued(data.voice)
    other = continued((data.voice + 1) % len(network.config.voices))
    shares = own[real].bincount() / real.sum()
    perplexity = torch.special.entr(shares).sum().exp()
    changed = (usual != other)[real].float().mean()
    codes = {
        "The recording's own codes": own,
        "Shuffled codes": shuffled,
        "Language model, the voice's prior sample": usual,
        "Language model, another voice's": other,
    }
    return Table(
        "Stable-TTS's prosody codes",
        _rows("Log-f0 error", {name: data.f0_error(prosody(value)) for name, value in codes.items()}),
        f"{len(own)} utterances. The codebook's perplexity is {perplexity:.1f} "
        f"of {network.config.codes}. Another prompt changes {changed:.0%} of them.",
    )


def _gst_bert(harness: Harness, data: _Utterances) -> Table:
    network = harness.studio.system("gst-bert-tts").network
    text = network.acoustic.text(data.tokens)
    style = network.voice_styles[data.voice]
    subwords = padded(network.tokenizer(data.texts)["input_ids"], SUBWORDS, text.device)
    predictions = {
        "BERT": network.bert_prosody(subwords, text, data.mask, style),
        "The variance adaptor's own predictor": network.acoustic.adaptor(text, data.mask, style),
        "BERT without the style vector": network.bert_prosody(subwords, text, data.mask, 0 * style),
        "BERT with another sentence's words": network.bert_prosody(subwords.roll(1, 0), text, data.mask, style),
    }
    return Table(
        "GST-BERT-TTS's predictors",
        _rows("Log-f0 error", {name: data.f0_error(value) for name, value in predictions.items()}),
        "The styleless row is the same BERT, which saw no style in 4% of its training examples.",
    )


def _whole(lengths: Tensor) -> Tensor:
    """The start, stop and total of a span that is the whole utterance."""
    return torch.stack([torch.zeros_like(lengths), lengths, lengths], 1)


def _e3(harness: Harness, data: _Utterances) -> Table:
    network = harness.studio.system("e3-tts").network
    corpus = data.corpus
    kept = (corpus.frames[data.rows] <= _E3_FRAMES).nonzero()[:_BATCH, 0]
    spelled = zip(*(spell(data.texts[index], network) for index in kept), strict=True)
    characters, subwords, owners = (padded(x, MAX_CHARACTERS // 2, corpus.device) for x in spelled)
    inside = data.inside[kept, :_E3_FRAMES]
    audio = corpus.samples(data.at[kept, :_E3_FRAMES]) * inside.repeat_interleave(HOP, 1)
    layout = CanvasLayout(characters=_whole((characters > 0).sum(1)), frames=_whole(inside.sum(1)))
    voice = network.built_in_voice(data.voice[kept], torch.zeros(len(kept), 2, device=corpus.device))
    clean = network.emphasise(audio)
    noise = torch.randn_like(audio)
    log_sigma = torch.linspace(-4, 4, len(kept), device=corpus.device)

    def errors(name: str, subwords: Tensor) -> Row:
        given = network.conditions(
            network.read(characters, subwords, owners), layout, voice, audio, torch.zeros_like(inside)
        )
        sigma = log_sigma.exp()[:, None]
        denoised = network(clean + sigma * noise, log_sigma, given)
        relative = ((denoised.audio - clean) / sigma).square().mean(1) / network.log_variance(log_sigma).exp()
        envelope = masked_mean((denoised.envelope - mel_spectrogram(audio)).abs(), inside[..., None])
        return {
            "Condition": name,
            "Noise error": round(relative.mean().item(), 3),
            "Mel error": round(envelope.item(), 3),
        }

    rows = [errors("As trained", subwords), errors("BERT reads another sentence", subwords.roll(1, 0))]
    blocks = [module for module in network.modules() if isinstance(module, AdaptiveBlock)]
    hooks = [block.register_forward_pre_hook(lambda _, inputs: (inputs[0], inputs[1].flip(0))) for block in blocks]
    rows.append(errors("Kernels chosen for another noise level and voice", subwords))
    for hook in hooks:
        hook.remove()
    return Table("E3-TTS's denoiser", rows, "The noise error is relative to the learned variance, over noise levels.")


def _vocoder(loader: ModelLoader, data: _Utterances) -> Table:
    network = loader.get(Vocoder, "wave-trainer-fit").network
    audio = data.corpus.samples(data.at[:_BATCH, :_FEWEST_FRAMES])
    encoded = network.encode(mel_spectrogram(audio))
    pulses = pulse_train(network.log_f0(encoded), torch.zeros_like(audio[:, :1]))
    noise = torch.randn_like(audio)
    variances = {"Its own prior": encoded.log_std, "Another clip's prior": encoded.log_std.roll(1, 0)}
    made = {name: network.iterate(encoded, pulses, noise, 2, variance)[-1] for name, variance in variances.items()}
    losses = {name: round(spectral_loss(sound[None], audio).item(), 3) for name, sound in made.items()}
    return Table("WaveTrainerFit's initial noise and gain", _rows("STFT loss", losses))


def measure(harness: Harness) -> list[Table]:
    assert harness.corpus
    device = harness.studio.device
    loader = ModelLoader(harness.checkpoints or CHECKPOINTS, device)
    count = harness.limit or _UTTERANCES
    torch.manual_seed(0)
    data = _Utterances(Corpus([harness.corpus], device, harness.studio.system("stable-tts").config), count)
    with torch.no_grad(), reduced_precision(device):
        return [
            _stable(harness, data),
            _gst_bert(harness, data),
            _e3(harness, data),
            _vocoder(loader, data),
        ]
