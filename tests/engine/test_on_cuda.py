"""Every job through the CUDA path, on the imitated GPU. tests/test_gpu.py does as much on a real one."""

from contextlib import contextmanager

import numpy as np
import pytest

from studio import Studio
from studio.audio.spectral import mel_of
from studio.models.e3_tts import sampler
from tests.imitated_cuda import imitated_gpu

pytestmark = pytest.mark.slow
TEXT = "The ferry leaves."


@pytest.fixture(scope="module")
def loaded():
    with imitated_gpu() as gpu:
        return Studio("cuda"), gpu


@pytest.fixture
def on_cuda(loaded):
    @contextmanager
    def work():
        studio, gpu = loaded
        with imitated_gpu(gpu):
            yield studio, gpu
        assert not gpu.doubles

    return work


@pytest.mark.parametrize("model", Studio.models)
def test_a_replayed_take_is_the_plain_one_and_near_the_cpus(model, on_cuda, studio):
    settings = {"steps": 2} if model == "e3-tts" else {"style": "speed=0.5"}
    with on_cuda() as (cuda, gpu):
        plain = cuda.speak(TEXT, model, **settings).audio
        replays = gpu.replays
        replayed = cuda.speak(TEXT, model, **settings).audio
    assert gpu.replays >= replays + 2
    assert np.array_equal(plain, replayed)
    on_cpu = studio.speak(TEXT, model, **settings).audio
    assert len(plain) == pytest.approx(len(on_cpu), rel=0.05)
    shared = min(len(plain), len(on_cpu))
    assert (mel_of(plain[:shared]) - mel_of(on_cpu[:shared])).abs().mean() < 0.2


def test_styles_plans_and_japanese(on_cuda, monkeypatch):
    # Most processors would take a minute over the Llama model in bfloat16.
    monkeypatch.setattr("studio.models.pl_tts.style_encoder.trains_in_bfloat16", lambda _: False)
    with on_cuda() as (cuda, _):
        first, second = (cuda.speak("Hi.", style=style).style for style in ("A slow voice.", "A fast voice."))
        plan = cuda.prosody("Hi there.")
        longer = cuda.speak(plan.edit(0, stretch=2))
        japanese = cuda.compare("雨です。")
    assert first["speed"].amount < 0 < second["speed"].amount
    assert longer.words[0].end - longer.words[0].start > 1.5 * plan.words[0].seconds
    assert [take.predictor for take in japanese.values()] == ["dictionary", "bert", "adaptor"]


def test_a_clone_speaks_everywhere_and_leaves_the_lasting_graphs_whole(on_cuda, clips):
    (clip, _), _ = clips
    with on_cuda() as (cuda, gpu):
        before = [cuda.speak("Hi.").audio for _ in range(2)]
        lasting = len(gpu.graphs)
        captures = len(gpu.captures)
        voice = cuda.adapt([clip], steps=4)
        assert len(gpu.captures) > captures and len(gpu.graphs) == lasting
        takes = [cuda.speak("Hi.", model, voice, steps=1) for model in Studio.models]
        after = cuda.speak("Hi.").audio
    assert "goats" in voice.clips[0].text
    assert all(take.voice == voice.name and take.audio.any() for take in takes)
    assert np.array_equal(before[0], after)


def test_recordings_are_edited_rebuilt_and_classified(on_cuda, clips, monkeypatch):
    monkeypatch.setattr(sampler, "IN_GAP", sampler.IN_GAP._replace(steps=2))
    with on_cuda() as (cuda, _):
        short = cuda.speak(TEXT)
        edited = cuda.edit(short, "The train leaves.", TEXT)
        trace = cuda.trace(short)
        error = cuda.speaker_error(short, TEXT, short, TEXT)
    assert len(edited.spans) == 1
    assert trace.errors[-1] < trace.errors[0]
    assert 0 < error < np.inf
