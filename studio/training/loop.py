"""The one training loop: `tts-studio train`, or `torchrun --nproc-per-node N -m studio train` on several devices."""

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, distributed

from studio.core.checkpoint import read_checkpoint
from studio.core.errors import StudioError
from studio.core.files import write_atomically
from studio.nn.acoustic import AcousticConfig
from studio.nn.blocks import Fusable
from studio.nn.checkpoint import Model, SpeechConfig, read_weights
from studio.runtime.cuda_graphs import GraphPool
from studio.training.recipe import Data, Losses, Recipe
from studio.training.voices import nearest_voice

STATE = "state.pt"
_WARM_UP_STEPS = 150
_DECAY_SHARE = 0.6
_LAST_RATE = 0.02
_VALIDATION_BATCHES = 3
# The settings that a new run takes from the checkpoint that it starts from. The others are its recipe's.
_INHERITED = ("language", "symbols", "text_width", "frame_width", "width", "codes", "llm", "bert", "rank")


@dataclass(frozen=True)
class Budget:
    """Training ends at whichever comes first. A resumed run counts what it has already spent."""

    steps: float = math.inf
    seconds: float = math.inf

    def spent(self, step: int, seconds: float) -> float:
        return max(step / self.steps, seconds / self.seconds)


def rate_factor(step: int, spent: float) -> float:
    """Warms up, holds, then falls in a line so as to end with the budget."""
    warming = (step + 10) / _WARM_UP_STEPS
    falling = max(_LAST_RATE, (1 - spent) / _DECAY_SHARE)
    return min(1.0, warming, falling)


def join_processes(device: torch.device) -> torch.device:
    """Under `torchrun`, joins the other processes and takes this one's own GPU."""
    if "RANK" not in os.environ:
        return device
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    uses_nccl = device.type == "cuda" and distributed.is_nccl_available()  # Windows has none
    distributed.init_process_group("nccl" if uses_nccl else "gloo")
    return device


def build_model(
    kind: type[Recipe], data: Data, source: Path | None, resumed: bool, given: dict[str, Any], speakers: Sequence[str]
) -> Model:
    """The network to train. It has the shape of its `source`, and the voices of its corpus unless it only goes on."""
    checkpoint = read_checkpoint(source) if source else None
    related = checkpoint is not None and checkpoint.kind == kind.Network.kind
    if kind.continues and not related:
        raise StudioError(f"This stage goes on from a trained {kind.Network.kind} model. Name one with --from.")
    goes_on = resumed or kind.continues
    stored = checkpoint.settings if checkpoint and (related or resumed) else {}
    if goes_on:
        settings = stored
    else:
        inherited = {name: stored[name] for name in _INHERITED if name in stored}
        settings = inherited | kind.settings | given
    if issubclass(kind.Network.Config, AcousticConfig):
        data.config = AcousticConfig(symbols=settings.get("symbols", AcousticConfig.symbols))
    if issubclass(kind.Network.Config, SpeechConfig):
        data.corpus.voices = settings["voices"] if goes_on else data.corpus.choose_voices(speakers)
        settings = settings | {"voices": data.corpus.voices}
    return kind.build(settings)


def start_from(model: Model, folder: Path) -> str:
    """Copies each tensor of the same name and shape, so that a model can start from a relative of its own."""
    own = model.own_state()
    given = read_weights(folder)
    known = read_checkpoint(folder).voices
    for name in given.keys() & model.voice_tables:
        given[name] = given[name][[nearest_voice(voice, known) for voice in model.config.voices]]
    for name in given.keys() & model.growing_tables:
        if given[name].shape[1:] == own[name].shape[1:]:
            given[name] = torch.cat([given[name].to(own[name]), own[name][len(given[name]) :]])
    shared = {name: tensor for name, tensor in given.items() if name in own and tensor.shape == own[name].shape}
    if not shared:
        raise StudioError(f"{folder} shares no weights with this model. Name a checkpoint of the same kind.")
    model.load_own_state(own | shared)
    return f"{len(shared)} of {len(own)} tensors start from {folder}"


class Run:
    """One process's part in training a model: its optimisers, its progress, and the folder that it saves to."""

    def __init__(self, recipe: Recipe, folder: Path, rate: float | None = None, seed: int = 0) -> None:
        self.recipe = recipe
        self.folder = folder
        self.seed = seed
        self.rank = distributed.get_rank() if distributed.is_initialized() else 0
        self.models: list[Model] = [recipe.model]
        if recipe.critic:
            self.models.append(recipe.critic)
        self.optimisers = recipe.optimisers(rate or recipe.rate)
        self.step = 0
        self.seconds = 0.0

    def resume(self) -> None:
        state = torch.load(self.folder / STATE, self.recipe.device, weights_only=True)
        for model, optimiser, (weights, moments) in zip(self.models, self.optimisers, state["models"], strict=True):
            model.load_own_state(weights)
            optimiser.restore(moments)
        self.step = state["step"]
        self.seconds = state["seconds"]

    def train(self, budget: Budget, save_every: float = 600.0, report_every: float = 30.0) -> None:
        torch.manual_seed(hash((self.seed, self.rank, self.step)) % 2**32)
        steps = self._steps()
        buckets = self.recipe.buckets
        # The host reads a loss, and so waits for a GPU, only between bursts of steps.
        burst = 8 if self.recipe.device.type == "cuda" else 1
        began = time.monotonic() - self.seconds
        saved = self.seconds
        reported = self.seconds
        recent: list[Losses] = []
        while (spent := self._agreed(budget.spent(self.step, self.seconds))) < 1:
            for optimiser in self.optimisers:
                optimiser.rate.fill_(optimiser.peak * rate_factor(self.step, spent))
            for _ in range(int(min(burst, budget.steps - self.step))):
                losses = steps[buckets[self.step % len(buckets)]]()
                recent.append({name: loss.clone() for name, loss in losses.items()})  # a replay overwrites them
                self.step += 1
            next(iter(losses.values())).item()  # waits for the GPU, so that the time is that of finished steps
            self.seconds = time.monotonic() - began
            if self.seconds - reported >= report_every:
                self._report(f"{spent:4.0%}", recent)
                recent = []
                reported = self.seconds
            if self.seconds - saved >= save_every:
                self.save()
                saved = self.seconds
        self.save()

    def _steps(self) -> dict[int, Callable[[], Losses]]:
        """A function for each bucket, which takes one step."""
        steps: dict[int, Callable[[], Losses]] = {bucket: partial(self._step, bucket) for bucket in self.recipe.buckets}
        for model, optimiser in zip(self.models, self.optimisers, strict=True):
            model.train()
            optimiser.rate.zero_()
        if self.recipe.device.type != "cuda":
            return steps
        torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")
        if self.recipe.compiles and find_spec("triton"):  # which torch lacks on Windows
            torch._dynamo.config.recompile_limit = 64
            for module in self.recipe.model.modules():
                if isinstance(module, Fusable):
                    module.compile(dynamic=True)
        if distributed.is_initialized() or not self.recipe.captures:
            return steps
        # The whole step, from drawing the batch to the update, replays as one graph. Its rate is still zero here.
        graphs = GraphPool(self.recipe.device)
        return {bucket: graphs.capture(step, rehearsals=2) for bucket, step in steps.items()}

    def _step(self, bucket: int) -> Losses:
        losses = self.recipe.losses(bucket, held_out=False)
        total = torch.stack([loss for name, loss in losses.items() if name != "critic"]).sum()
        if self.recipe.critic:
            # Both gradients are taken before either network changes.
            of_model, of_critic = self.optimisers
            critic_gradient = of_critic.gradient(losses["critic"], keep_graph=True)
            model_gradient = of_model.gradient(total)
            of_critic.step(critic_gradient)
            of_model.step(model_gradient)
        else:
            (of_model,) = self.optimisers
            of_model.step(of_model.gradient(total))
        return {name: loss.detach() for name, loss in losses.items()}

    def _agreed(self, spent: float) -> float:
        """Clocks differ, and every process must take the same steps at the same rate."""
        if not distributed.is_initialized():
            return spent
        shared: Tensor = torch.tensor(spent, device=self.recipe.device)
        distributed.broadcast(shared, 0)
        return float(shared)

    def _report(self, label: str, batches: list[Losses]) -> None:
        if self.rank:
            return
        means = {name: torch.stack([losses[name] for losses in batches]).mean() for name in batches[0]}
        figures = ", ".join(f"{name} {mean:.4f}" for name, mean in means.items())
        print(f"{label} step {self.step}, {self.seconds:.0f} s: {figures}", flush=True)

    def save(self) -> None:
        """Validates, then writes the checkpoint and, in one file, all that resuming needs."""
        if self.rank:
            return
        recipe = self.recipe
        devices = [self.recipe.device] if self.recipe.device.type == "cuda" else []
        recipe.model.eval()
        with torch.no_grad(), torch.random.fork_rng(devices), torch.compiler.set_stance("force_eager"):
            torch.manual_seed(0)
            buckets = list(recipe.buckets) * _VALIDATION_BATCHES
            self._report("held out", [recipe.losses(bucket, held_out=True) for bucket in buckets])
            recipe.finish()
        recipe.model.train()
        pairs = zip(self.models, self.optimisers, strict=True)
        models = [(model.own_state(), optimiser.state()) for model, optimiser in pairs]
        state = {"models": models, "step": self.step, "seconds": self.seconds}
        write_atomically(self.folder / STATE, partial(torch.save, state))
        recipe.model.save(self.folder, recipe.int8)
        if recipe.critic:
            recipe.critic.save(self.folder / "critic")
