"""A GPU against the CPU. The second call with a shape captures a CUDA graph, and the third replays it."""

import numpy as np
import pytest
import torch

from studio import Studio
from studio.audio.spectral import mel_of
from studio.runtime import precision

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
TEXT = "A narrow path leads from the garden down to the old harbour."


@pytest.fixture(scope="module")
def gpu():
    return Studio("cuda")


@pytest.mark.parametrize("model", Studio.models)
def test_graphs_agree_with_plain_calls_and_with_the_cpu(gpu, model, monkeypatch):
    monkeypatch.setattr(precision, "_EXACT", True)
    plain, _, replayed = (gpu.speak(TEXT, model).audio for _ in range(3))
    assert gpu.device.type == "cuda"
    assert np.array_equal(plain, replayed)
    on_cpu = Studio("cpu").speak(TEXT, model).audio
    assert len(plain) == pytest.approx(len(on_cpu), rel=0.03)
    shared = min(len(plain), len(on_cpu))
    assert (mel_of(plain[:shared]) - mel_of(on_cpu[:shared])).abs().mean() < 0.15


def test_cloning_on_the_gpu_is_repeatable(gpu):
    clip = gpu.speak(TEXT, voice="george")
    first, second = (gpu.adapt([clip, clip], [TEXT, TEXT], steps=20) for _ in range(2))
    assert first.identity == second.identity
    assert gpu.speak(TEXT, voice=first).seconds > 2


def test_speech_is_the_same_after_ten_clones(gpu):
    """Clones make and destroy graphs, more than there are streams, which must not touch those that speak."""
    before = {model: [gpu.speak(TEXT, model) for _ in range(3)][-1] for model in Studio.models}
    for seed in range(10):
        gpu.adapt([before["stable-tts"]] * 2, [TEXT, TEXT], steps=20, seed=seed)
    torch.cuda.empty_cache()
    for model, take in before.items():
        assert np.array_equal(gpu.speak(TEXT, model).audio, take.audio)
