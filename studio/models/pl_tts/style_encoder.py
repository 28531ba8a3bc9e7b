"""A written style to a vector, through a Llama model with a LoRA adapter."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from studio.nn.blocks import norm, take
from studio.nn.checkpoint import Model
from studio.nn.pretrained import add_lora, load_frozen, load_processor
from studio.runtime.precision import trains_in_bfloat16
from studio.systems.style import AXES, GENDERS, GRADES

_LARGE = 2 * 10**9  # weights
LIMITS = ("accent", "person", "sound")  # what a description may ask for and the speech model cannot give
SUBJECT = "subject"


@dataclass(frozen=True)
class StyleConfig:
    llm: str = "HuggingFaceTB/SmolLM2-360M-Instruct"  # or a BERT, the paper's baseline
    rank: int = 16  # 0 leaves the model frozen, the other baseline
    instruction: str = "How does this voice sound?"
    axes: Sequence[str] = AXES
    limits: bool = True  # whether it also tells which of LIMITS is asked for
    emotions: Sequence[str] = ()
    subject: bool = False  # whether it also tells a description of a voice from any other text

    @property
    def amounts(self) -> tuple[str, ...]:
        """What the projection gives, in order."""
        return (*self.axes, *self.emotions)

    @property
    def classes(self) -> dict[str, tuple[str | None, ...]]:
        """The classes of each attribute. The first is "not stated"."""
        classes: dict[str, Sequence[str]] = {"gender": GENDERS}
        classes |= {axis: GRADES[axis] for axis in self.axes}
        if self.limits:
            classes["limit"] = LIMITS
        classes |= {emotion: (emotion,) for emotion in self.emotions}
        if self.subject:
            classes[SUBJECT] = ("voice",)
        return {name: (None, *values) for name, values in classes.items()}


class Packed(NamedTuple):
    """Several prompts in one row, behind the opening that they share. Each sees the opening and itself."""

    tokens: Tensor  # (batch, time)
    positions: Tensor
    owners: Tensor  # 1 for the opening, 2 onwards for each prompt, and 0 for padding
    ends: Tensor  # (batch, prompts): where each prompt's embedding is read


class StyleEncoder(Model):
    kind = "pl-tts-style"
    Config = StyleConfig
    growing_tables = ("classifier.weight", "classifier.bias", "projection.weight", "projection.bias")

    def __init__(self, config: StyleConfig) -> None:
        super().__init__()
        self.config = config
        self.tokenizer = load_processor(config.llm)
        model = load_frozen(config.llm, dtype=torch.bfloat16)
        self.causal = model.config.model_type != "bert"
        self.pretrained = add_lora(model, config.rank) if config.rank else model
        self.classifier = nn.Linear(model.config.hidden_size, sum(map(len, config.classes.values())))
        self.projection = nn.Linear(model.config.hidden_size, len(config.amounts))

    def suit(self, device: torch.device) -> None:
        """It runs in bfloat16, but for a small model on a processor that has no instructions for that."""
        small = sum(weight.numel() for weight in self.pretrained.parameters()) < _LARGE
        if small and not trains_in_bfloat16(device):
            self.pretrained.float()

    def frozen(self, device: torch.device) -> Self:
        self.suit(device)
        return super().frozen(device)

    def tokenize(self, descriptions: Sequence[str]) -> list[list[int]]:
        if not self.causal:
            return self.tokenizer(list(descriptions))["input_ids"]
        chats = [
            [{"role": "system", "content": self.config.instruction}, {"role": "user", "content": description}]
            for description in descriptions
        ]
        prompts = self.tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False)
        return self.tokenizer(prompts, add_special_tokens=False)["input_ids"]

    @cached_property
    def opening(self) -> list[int]:
        """The tokens with which every prompt starts, less the last, which may fuse with a description's first."""
        one, other = self.tokenize(["a", "b"])
        shared = next(at for at, token in enumerate(one) if token != other[at])
        return one[: shared - 1] if self.causal else []

    def pack(self, prompts: Sequence[list[int]]) -> Packed:
        """One row, on the CPU."""
        shared = len(self.opening)
        tokens = list(self.opening)
        positions = list(range(shared))
        owners = [1] * shared
        ends = []
        for owner, prompt in enumerate(prompts, 2):
            first = len(tokens)
            last = first + len(prompt) - shared - 1
            ends.append(last if self.causal else first)
            tokens += prompt[shared:]
            positions += range(shared, len(prompt))
            owners += [owner] * (len(prompt) - shared)
        return Packed(*(torch.tensor([x]) for x in (tokens, positions, owners, ends)))

    def forward(
        self, tokens: Tensor, positions: Tensor, owners: Tensor, ends: Tensor
    ) -> tuple[Tensor, tuple[Tensor, ...]]:
        """From a `Packed`, (batch, prompts, amounts) vectors and each attribute's logits, likewise."""
        return self.heads(self.embed(tokens, positions, owners, ends))

    def embed(self, tokens: Tensor, positions: Tensor, owners: Tensor, ends: Tensor) -> Tensor:
        """The last token's last hidden state, or a BERT's first."""
        place = torch.arange(tokens.shape[1], device=tokens.device)
        visible = (owners[:, None] == owners[..., None]) | (owners[:, None] == 1)
        if self.causal:
            visible = visible & (place <= place[:, None])
        mask = visible[:, None]
        hidden = self.pretrained(input_ids=tokens, position_ids=positions, attention_mask=mask, use_cache=False)
        return norm(take(hidden.last_hidden_state, ends).float())

    def heads(self, embedding: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
        class_counts = [len(names) for names in self.config.classes.values()]
        logits = self.classifier(embedding).float().split(class_counts, -1)
        return self.projection(embedding).float(), logits
