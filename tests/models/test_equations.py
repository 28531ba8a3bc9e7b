"""The papers' equations and the signal operators, against worked values and properties."""

import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.audio import HOP, SAMPLE_RATE
from studio.audio.signals import minimum_phase, pulse_train
from studio.audio.spectral import istft, mel_of, mel_spectrogram, power, stft
from studio.models.aligner import monotonic_search
from studio.models.e3_tts import sampler
from studio.models.e3_tts.layout import CanvasLayout
from studio.models.e3_tts.sampler import TRIM_SAMPLES, trim
from studio.models.e3_tts.unet import Conditions, Denoised
from studio.models.gst_bert_tts.network import StyleTokens
from studio.models.stable_tts.codes import ProsodyLanguageModel
from studio.models.stable_tts.preservation import preservation_losses
from studio.models.wave_trainer_fit.gains import peak_gain, reference_gain, shaped_noise
from studio.models.wave_trainer_fit.network import VocoderConfig, VocoderNetwork
from studio.nn import diffusion
from studio.nn.blocks import AdaptiveBlock, depthwise
from studio.nn.prosody import to_durations, token_at, token_means
from studio.training.optimiser import orthogonalise
from studio.training.recipes.aligner import occupancy
from studio.training.recipes.e3_tts import learned_variance_loss
from studio.training.recipes.pl_tts import ssim
from studio.training.recipes.vocoder import guide_loss, matching_loss, spectral_loss


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_stft_has_unit_power_and_an_inverse():
    noise = torch.randn(1, 200 * HOP)
    assert power(stft(noise))[:, 2:-2].mean() == pytest.approx(1, abs=0.02)
    assert torch.allclose(istft(stft(noise))[:, 2 * HOP : -2 * HOP], noise[:, 2 * HOP : -2 * HOP], atol=1e-4)


def test_a_long_mel_has_no_seams():
    noise = torch.randn(1, 6100 * HOP)
    assert torch.allclose(mel_of(noise[0].numpy()), mel_spectrogram(noise), atol=1e-4)


def test_the_noise_schedule_by_hand():
    alpha, sigma = diffusion.alpha_sigma(torch.tensor([0.5]))  # the integral of beta is 0.025 + 19.95 / 8
    assert (alpha.item(), sigma.item()) == pytest.approx((0.283831, 0.958874), abs=1e-5)


def test_the_true_velocity_leads_back_to_the_data():
    clean = torch.randn(1, 5, 3)
    noise = torch.randn(1, 5, 3)
    t = torch.tensor([0.4])
    noisy, velocity = diffusion.diffuse(clean, noise, t)
    assert all(
        torch.allclose(a, b, atol=1e-5)
        for a, b in zip(diffusion.separate(noisy, velocity, t), (clean, noise), strict=True)
    )
    assert torch.allclose(
        diffusion.sample(lambda _, t: diffusion.diffuse(clean, noise, t)[1], noisy, 0.4, 3), clean, atol=1e-5
    )


def test_prior_preservation_by_hand():
    """The frozen velocity is zero, and the tuned one is its input, so each loss is the square of the frozen path.

    The integrals of beta at times 0.4 and 0.2 are 1.616 and 0.409, so alpha is 0.44575 and 0.81505, and sigma 0.89516
    and 0.57938. The first step takes x to (0.81505 * 0.44575 + 0.57938 * 0.89516) x = 0.88195 x.
    """
    scale = torch.ones((), requires_grad=True)
    noise = torch.tensor([[[1.0, 3.0]]])
    losses = preservation_losses(lambda x, t: scale * x, lambda x, t: 0 * x, noise)
    assert [loss.item() for loss in losses] == pytest.approx([5, 5 * 0.88195**2], abs=1e-3)
    sum(losses).backward()
    assert scale.grad.item() == pytest.approx(2 * 5 * (1 + 0.88195**2), abs=1e-2)  # none goes back along the path


def test_a_step_of_e3s_sampler_by_hand(monkeypatch):
    """From sigma 2 to 1, with a noisy 5, a denoised 1 and fresh noise of 1."""

    def step(churn):
        monkeypatch.setattr(sampler, "CHURN", churn)
        return sampler.reverse_step(*torch.tensor([5, 1, math.log(2), 0, 1])).item()

    assert step(0) == pytest.approx(1 + 4 / 2)  # the ODE
    assert step(1) == pytest.approx(1 + 4 / 4 + math.sqrt(3 / 4))  # the posterior's mean and deviation
    assert step(0.8) == pytest.approx(1 + 2 * 0.574349 + 0.818611, abs=1e-5)  # 0.5 ** 0.8 of the noise is kept


def test_e3s_sampler_guides_the_first_steps_and_keeps_what_is_known():
    class Network:
        """Says 2 when it has the text, and 1 when it has none."""

        def __init__(self):
            self.heard = []

        def conditions(self, text, *_):
            return Conditions(*[None] * 6, memories=[(text, text)])

        def emphasise(self, audio, power=1):
            return audio

        def __call__(self, noisy, log_sigma, given):
            self.heard.append(noisy[0, [0, -1]].tolist())
            ((text, _),) = given.memories
            return Denoised((1 + text).expand(-1, noisy.shape[1]), None, None)

    network = Network()
    layout = CanvasLayout(None, torch.tensor([[1, 2, 2]]))  # the first of two frames is known, and is 7
    settings = sampler.SamplerSettings(steps=2, guidance=3, guided_above=0, temperature=1)
    audio = torch.full((1, 2 * HOP), 7.0)
    made = sampler.sample(network, torch.ones(1, 1), layout, None, audio, torch.zeros(2, 2 * HOP), settings)
    guided = 1 + 3 * (2 - 1)
    left = math.exp(-3.5 * 1.8)  # of the distance to the estimate, after log sigma falls from 3.2 to -0.3
    assert network.heard == [[7, 0], pytest.approx([7, guided * (1 - left)])]
    assert made[0, [0, -1]].tolist() == [7, 2]


@pytest.mark.parametrize("trainable_prior", [True, False])
def test_the_vocoders_iteration_by_hand(trainable_prior):
    """Untrained, its filters are flat: first exp(-1) of the scaled pulses and of the iterate, then exp(-3) and 1."""
    network = VocoderNetwork(VocoderConfig(trainable_prior=trainable_prior)).requires_grad_(False)
    sigma = 0.1
    encoded = network.encode(torch.zeros(1, 60, 100))._replace(log_std=torch.full((1, 60, 481), math.log(sigma)))
    time = torch.arange(60 * HOP)[None] / SAMPLE_RATE
    pulses, noise = (math.sqrt(2) * (2 * math.pi * hertz * time).sin() for hertz in (1000, 3000))
    _, first, second = network.iterate(encoded, pulses, noise, iterations=2)

    def amounts(iterate):
        """Of the two signals, which are orthogonal and of unit power."""
        return np.array([(iterate * signal)[0, 5 * HOP : -5 * HOP].mean().item() for signal in (pulses, noise)])

    unit = math.sqrt(0.5)  # each has half the prior's energy after the first gain
    mixes = np.array([[unit, unit], [unit + math.exp(-3), unit]])
    for iterate, mix in zip((first, second), mixes, strict=True):
        found = amounts(iterate)
        assert found / np.linalg.norm(found) == pytest.approx(mix / np.linalg.norm(mix), abs=2e-3)
        if trainable_prior:
            assert np.linalg.norm(found) == pytest.approx(sigma, rel=0.02)
        else:
            assert iterate.abs().max() == pytest.approx(0.9)


def test_greedy_codes_are_each_the_most_likely_after_those_before():
    model = ProsodyLanguageModel(16, 192).requires_grad_(False)
    context = 0.2 * torch.randn(1, 30, 256)
    codes = model.continue_codes(context)
    assert torch.equal(model(context, codes).argmax(-1), codes)
    assert not torch.equal(model(context, codes)[:, 9], model(context, codes.roll(1, 1))[:, 9])


def test_ssim_by_hand():
    mel = torch.randn(1, 20, 20)
    assert torch.allclose(ssim(mel, mel), torch.ones(1), atol=1e-4)
    flat = ssim(torch.full((1, 9, 9), -0.5), torch.full((1, 9, 9), 0.5))  # images of 1 and 2 differ in luminance alone
    assert torch.allclose(flat, torch.tensor(4.0009 / 5.0009), atol=1e-3)


def test_a_style_is_a_mix_of_the_tokens():
    gst = StyleTokens(tokens=5, heads=4)
    style = gst(torch.randn(3, 40, 100)).view(3, 4, -1)
    assert (style <= gst.tokens.amax(1) + 1e-6).all() and (style >= gst.tokens.amin(1) - 1e-6).all()


def test_the_learned_variance_is_best_at_the_squared_error():
    logs = torch.linspace(-3, 3, 601)
    losses = torch.stack([learned_variance_loss(torch.tensor(0.5), log) for log in logs])
    assert logs[losses.argmin()].exp() == pytest.approx(0.5, abs=0.01)
    assert losses.min() == pytest.approx(1 + math.log(0.5), abs=1e-4)


def test_adaptive_kernels_follow_the_style_and_match_a_convolution():
    block = AdaptiveBlock(8)
    x = torch.randn(2, 20, 8)
    style = torch.randn(2, 128)
    torch.nn.init.normal_(block.choose.weight)
    kernel, bias = block.filters(style)
    assert not torch.allclose(kernel[0], kernel[1])
    assert torch.allclose(depthwise(x, kernel, bias, 2)[1:], depthwise(x[1:], kernel[1:], bias[1:], 2), atol=1e-5)


def test_the_canvas_layout_by_hand():
    layout = CanvasLayout(torch.tensor([[2, 3, 5]]), torch.tensor([[4, 10, 12]]))
    assert layout.places(5).tolist() == [[1, 3, 7, 10.5, 11.5]]
    assert layout.known(14)[0].nonzero()[:, 0].tolist() == [0, 1, 2, 3, 10, 11]


def test_trimming_cuts_the_padding_and_not_a_pause():
    blocks = torch.tensor([0.1, *[0] * 9, 0.1, *[0] * 9]).repeat_interleave(TRIM_SAMPLES)
    assert trim(blocks[None]).shape[1] == 18 * TRIM_SAMPLES


def test_shaped_noise_and_both_gains():
    log_std = torch.full((1, 100, 481), math.log(0.1))
    assert shaped_noise(torch.randn(1, 100 * HOP), log_std).std() == pytest.approx(0.1, rel=0.03)
    loud = 7 * torch.randn(1, 100 * HOP)
    gained = loud * reference_gain(stft(loud), log_std)
    assert power(stft(gained)).mean() == pytest.approx(0.01, rel=1e-3)
    assert peak_gain(torch.tensor([[1.0, -2.0]]))[0].tolist() == pytest.approx([0.45, -0.9])


def test_minimum_phase_is_that_of_a_causal_filter():
    response = torch.fft.rfft(torch.tensor([1.0, 0.5]), 960)
    assert torch.allclose(minimum_phase(response.abs().log()), response.angle(), atol=0.01)


def test_the_vocoders_losses_by_hand():
    zero = torch.zeros(1, 4, 4)
    assert matching_loss(zero, zero) == 0
    assert matching_loss(zero + math.log(2), zero) == pytest.approx(4 - math.log(4) - 1)
    assert guide_loss(zero, zero + 1) == pytest.approx(0, abs=1e-6)
    assert guide_loss(zero, zero + 2) == pytest.approx(math.log(2) + 0.1 * (1 - math.log(2)), abs=1e-4)
    audio = torch.randn(1, 8000)
    assert spectral_loss(2 * audio[None], audio) == pytest.approx(math.log(2) + 0.5, abs=1e-3)


def test_pulses_keep_their_pitch_for_a_minute():
    pulses = pulse_train(torch.full((1, 6000), math.log(130.0)), torch.zeros(1, 1))[0, -SAMPLE_RATE:]
    spectrum = power(torch.fft.rfft(pulses))
    assert pulses.std() == pytest.approx(1, abs=0.02)
    assert spectrum[::130].sum() > 0.98 * spectrum.sum()


def test_tokens_and_frames_by_hand():
    durations = torch.tensor([[2, 1, 3, 0]])
    assert token_at(durations, torch.arange(8)[None]).tolist() == [[0, 0, 1, 2, 2, 2, 2, 2]]
    assert token_means(torch.arange(6.0)[None, :, None], durations)[0, :, 0].tolist() == [0.5, 2, 4, 0]
    prosody = torch.full((1, 10, 3), math.log(1.4) - 1.5)
    assert to_durations(prosody, torch.ones(1, 10, 1)).sum() == 14


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 4), st.integers(0, 4), st.integers(0, 1000))
def test_the_monotonic_search_finds_the_best_path(count, spare, seed):
    scores = np.random.default_rng(seed).normal(size=(count + spare, count)).astype(np.float32)
    steps = count + spare

    def total(durations):
        return scores[np.arange(steps), np.repeat(np.arange(count), durations)].sum()

    paths = (np.diff([0, *cuts, steps]) for cuts in itertools.combinations(range(1, steps), count - 1))
    assert total(monotonic_search(scores, list(range(count)))) == pytest.approx(max(map(total, paths)))


@pytest.mark.parametrize("clear", [True, False])
def test_a_long_text_is_aligned_whole(clear):
    tokens = np.arange(1500) % 7
    durations = np.random.default_rng(0).integers(1, 5, 1500)
    scores = clear * (np.eye(7, dtype=np.float32)[np.repeat(tokens, durations)] - 1)
    found = monotonic_search(scores, tokens.tolist())
    assert found.sum() == len(scores) and found.min() >= 1
    assert np.array_equal(found, durations) == clear


def test_occupancy_counts_the_alignments():
    found = occupancy(torch.full((1, 3, 3), -1.0), torch.tensor([[1, 2]]), torch.tensor([3]))  # 1 1 2, or 1 2 2
    assert torch.allclose(found[0, :, 1:], torch.tensor([[1, 0], [0.5, 0.5], [0, 1]]), atol=1e-3)


def test_muon_evens_out_singular_values():
    values = torch.linalg.svdvals(orthogonalise(torch.randn(2, 96, 32) * torch.linspace(0.1, 1, 32)))
    assert values.min() > 0.6 and values.max() < 1.25
