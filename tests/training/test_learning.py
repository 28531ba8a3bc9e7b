"""Every recipe, from nothing and at a tiny size: it overfits one batch, and it runs on the imitated GPU."""

from contextlib import contextmanager
from dataclasses import fields
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from studio.audio import HOP, SAMPLE_RATE
from studio.audio.voice import Voice
from studio.core.paths import CHECKPOINTS
from studio.models.aligner import Aligner
from studio.models.utterances import Utterance, cut_utterances
from studio.nn.blocks import SequenceEncoder, Stack
from studio.runtime.cuda_graphs import GraphPool
from studio.systems.style import EMOTIONS
from studio.text.japanese.phrases import analyse
from studio.training import loop
from studio.training.corpora.japanese.script import JapaneseReading
from studio.training.corpora.japanese.written import write_sentences
from studio.training.corpora.store import Origin, write_corpus
from studio.training.recipe import Data
from studio.training.recipes import ADVERSARIAL_STAGES, RECIPES, find_recipe
from tests.imitated_cuda import CUDA, imitated_gpu, tensors_among

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("small_tables", "small_vocoders")]

CLIP = Voice.load(Path(__file__).parents[1] / "audio/released/zero-shot.safetensors").clips[0]
TINY = {"width": 64, "text_width": 64, "frame_width": 64, "rank": 4, "layers": 2, "layer": 1, "iterations": 1}
STEPS = 8
CORPORA = {"gst-bert-tts-ja": "japanese", "pl-tts-emotions": "acted", "extender": "full_band"}
PRODUCTS = {getattr(torch.ops.aten, name) for name in ("mm", "addmm", "bmm", "convolution", "convolution_backward")}
BFLOAT16 = {torch.bfloat16}
CONTESTED = {"adversarial", "features", "matching"}  # each follows another network, which moves too


@contextmanager
def one_block_deep():
    """A network that is built in here has one block in each stack, where more would only repeat it."""
    start_encoder = SequenceEncoder.__init__

    def shallow_stack(stack, blocks):
        torch.nn.ModuleList.__init__(stack, islice(blocks, 1))

    def shallow_encoder(encoder, *arguments, **options):
        start_encoder(encoder, *arguments, **options)
        del encoder.convs[1:], encoder.attentions[1:]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stack, "__init__", shallow_stack)
        patch.setattr(SequenceEncoder, "__init__", shallow_encoder)
        patch.setattr("studio.models.e3_tts.unet.COARSE_LAYERS", 1)
        yield


class QuickBfloat16(TorchDispatchMode):
    """Takes bfloat16 products in float32 and rounds them, since most CPUs are many times slower at the real thing."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if operation.overloadpacket not in PRODUCTS or {tensor.dtype for tensor in tensors_among(args)} != BFLOAT16:
            return operation(*args, **kwargs)
        result = operation(*tree_map_only(torch.Tensor, torch.Tensor.float, args), **kwargs)
        return tree_map_only(torch.Tensor, torch.Tensor.bfloat16, result)


def corpus_of(audio, folder):
    aligner = Aligner.load(CHECKPOINTS / "aligner").eval()
    (utterance,) = cut_utterances(aligner, audio[: len(audio) // HOP * HOP], CLIP.text)
    write_corpus(folder, [(Origin("af_heart", synthetic=True), utterance)])
    return folder


@pytest.fixture(scope="module")
def acted(tmp_path_factory):
    """To be overfitted, the sound need not say the words, nor be acted."""
    folder = tmp_path_factory.mktemp("acted")
    utterance = Utterance.measured("Hi.", "hˈI.", [10, 20, 10, 30, 20, 10], CLIP.audio[: 100 * HOP])
    origins = [Origin("ann"), *(Origin("ann", emotion=emotion, strength=1) for emotion in EMOTIONS)]
    write_corpus(folder, [(origin, utterance) for origin in origins])
    return folder


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    return corpus_of(CLIP.audio, tmp_path_factory.mktemp("english"))


@pytest.fixture(scope="module")
def full_band(tmp_path_factory):
    """The clip is narrow, and a little distortion gives it a top band."""
    return corpus_of(CLIP.audio.clip(-0.05, 0.05), tmp_path_factory.mktemp("full-band"))


@pytest.fixture(scope="module")
def japanese(tmp_path_factory):
    """To be overfitted, the sound need not say the words."""
    folder = tmp_path_factory.mktemp("japanese")
    phrases = analyse("橋の端で箸を落とした。")
    reading = JapaneseReading(phrases, Origin("jf_alpha", synthetic=True))
    durations = np.full(len(reading.phonemes) + 2, 3)
    write_corpus(folder, [(reading.origin, reading.utterance(CLIP.audio[: SAMPLE_RATE * 3], durations))])
    write_sentences(folder, [phrases] * 24)
    return folder


@pytest.fixture(
    params=[*((name, False) for name in RECIPES), *((name, True) for name in ADVERSARIAL_STAGES)],
    ids=lambda recipe: f"{recipe[0]}{' adversarial' if recipe[1] else ''}",
)
def tiny_run(request, stand_ins, tmp_path):
    """Makes a run of each recipe in turn, on a given device."""
    name, adversarial = request.param
    kind = find_recipe(name, adversarial)
    corpus = request.getfixturevalue(CORPORA.get(name, "english"))
    batch = 4 if name == "cleaner" else 1  # which leaves some clips clean, and has nothing to learn from those
    own = {field.name for field in fields(kind.Network.Config)} - ({"ssl"} - kind.settings.keys())
    settings = {setting: value for setting, value in (TINY | stand_ins).items() if setting in own}

    def on(device):
        data = Data([corpus], None, device)
        torch.manual_seed(0)
        with one_block_deep():
            model = loop.build_model(find_recipe(name), data, None, False, settings, ()).to(device)
        return loop.Run(kind(model, data, batch), tmp_path)

    return on


def test_a_recipe_trains_on_cuda_in_graphs_that_share_their_memory(tiny_run, tmp_path, capsys, monkeypatch):
    capture = GraphPool.capture
    # One rehearsal makes the optimiser's state. The second is for libraries that are not imitated.
    monkeypatch.setattr(GraphPool, "capture", lambda pool, work, rehearsals: capture(pool, work, 1))
    with imitated_gpu() as gpu, QuickBfloat16():
        run = tiny_run(CUDA)
        run.recipe.buckets = run.recipe.buckets[:2]
        before = {name: weight.cpu() for name, weight in run.recipe.model.named_parameters() if weight.requires_grad}
        run.train(loop.Budget(steps=2))
        after = {name: weight.cpu() for name, weight in run.recipe.model.named_parameters()}
    assert "held out step 2" in capsys.readouterr().out and (tmp_path / "model.safetensors").is_file()
    assert all(weight.isfinite().all() for weight in after.values())
    assert any(not torch.equal(weight, after[name]) for name, weight in before.items())
    assert (gpu.replays, len(set(gpu.captures))) == ((2, 1) if run.recipe.captures else (0, 0))
    assert not gpu.doubles


@pytest.mark.parametrize("tiny_run", [("pl-tts", False)], indirect=True)
@pytest.mark.parametrize("has_triton", [True, False])
def test_training_compiles_only_where_there_is_triton(has_triton, tiny_run, monkeypatch):
    monkeypatch.setattr(loop, "find_spec", lambda _: has_triton)
    with imitated_gpu() as gpu:
        run = tiny_run(CUDA)
        run.recipe.captures = False
        run._steps()
    assert bool(gpu.compiled) == has_triton


def test_a_recipe_overfits_one_batch(tiny_run):
    run = tiny_run(torch.device("cpu"))
    data = run.recipe.data
    kind = type(run.recipe)
    step = run._steps()[run.recipe.buckets[0]]

    def losses():
        torch.manual_seed(0)  # the same rows, crops and noise
        return {loss: float(value) for loss, value in step().items()}

    assert data.degrade.noise.any()  # drawn on first use, which would make the first batch another
    for optimiser in run.optimisers:
        optimiser.rate.fill_(optimiser.peak)
    run.optimisers[0].rate.fill_(1e-3 if kind.Network.kind == "vocoder" else 6e-3)
    before = {name: weight.clone() for name, weight in run.recipe.model.own_state().items()}
    first, *_, last = (losses() for _ in range(STEPS))
    if kind.continues:  # an adversarial stage changes only the renderer
        after = run.recipe.model.own_state()
        changed = [name for name in before if not torch.equal(before[name], after[name])]
        assert changed and all(name.startswith("acoustic.renderer.") for name in changed)
    learned = first.keys() - CONTESTED - {"decay"}  # a penalty on the weights grows as they learn
    if kind.Network.kind == "pl-tts":
        learned.remove("contour")  # which starts at its floor here
    assert {loss: (first[loss], last[loss]) for loss in learned if not last[loss] < first[loss]} == {}
    assert sum(first[loss] - last[loss] for loss in learned) > 0.15 * sum(abs(first[loss]) for loss in learned)
