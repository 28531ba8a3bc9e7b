"""PL-TTS's style encoder: a LoRA adapter on the classification of each attribute, and the projection to the axes.

The speech model takes no part, so another Llama checkpoint needs only this recipe.
"""

from collections.abc import Iterator
from typing import ClassVar

import torch
from torch.nn import functional as F

from studio.models.pl_tts.style_encoder import SUBJECT, Packed, StyleConfig, StyleEncoder
from studio.nn.blocks import masked_mean
from studio.systems.style import EMOTIONS, grade
from studio.training.corpus import Pool, padded
from studio.training.descriptions import Description, descriptions
from studio.training.recipe import Data, Losses, Recipe

# A row of the batch packs as many descriptions as fit within both of these.
_TOKENS = 192
_SLOTS = 16
_DESCRIPTIONS_PER_ROW = 10_000
_HELD_OUT_DESCRIPTIONS = 400


def labels(description: Description, config: StyleConfig) -> list[int]:
    """The class of each attribute."""
    named = {axis: grade(axis, amount) for axis, amount in description.amounts.items()}
    subject = "voice" if description.stated else None
    values = {"gender": description.gender, "limit": description.limit, SUBJECT: subject, **named}
    return [classes.index(values.get(name)) for name, classes in config.classes.items()]


def amounts(description: Description, config: StyleConfig) -> list[float]:
    return [description.amounts.get(name, 0.0) for name in config.amounts]


def packs(model: StyleEncoder, rows: list[Description]) -> Iterator[tuple[list[Description], Packed]]:
    """Each row of the batch, with the descriptions in it. Their prompts share one opening."""
    group: list[Description] = []
    prompts: list[list[int]] = []
    opening = len(model.opening)
    for row, tokens in zip(rows, model.tokenize([row.text for row in rows]), strict=True):
        length_with_it = sum(len(prompt) - opening for prompt in prompts) + len(tokens)
        if group and (len(group) == _SLOTS or length_with_it > _TOKENS):
            yield group, model.pack(prompts)
            group = []
            prompts = []
        if len(tokens) <= _TOKENS:
            group.append(row)
            prompts.append(tokens)
    if group:
        yield group, model.pack(prompts)


class StyleRecipe(Recipe):
    Network = StyleEncoder
    settings: ClassVar = {"emotions": EMOTIONS, "subject": True}
    rate = 5e-4
    gpu_batch = 8
    cpu_batch = 2
    compiles = False

    def __init__(self, model: StyleEncoder, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        model.suit(self.device)
        training = list(packs(model, descriptions("train", batch * _DESCRIPTIONS_PER_ROW)))
        held_out = list(packs(model, descriptions("held-out", _HELD_OUT_DESCRIPTIONS)))
        self.pool = Pool.consecutive(len(training), len(held_out), self.device)
        groups, rows = zip(*training, *held_out, strict=True)
        self.packed = Packed(
            tokens=padded((pack.tokens[0].tolist() for pack in rows), _TOKENS, self.device),
            positions=padded((pack.positions[0].tolist() for pack in rows), _TOKENS, self.device),
            owners=padded((pack.owners[0].tolist() for pack in rows), _TOKENS, self.device),
            ends=padded((pack.ends[0].tolist() for pack in rows), _SLOTS, self.device),
        )
        self.used = padded(([1] * len(group) for group in groups), _SLOTS, self.device)
        slots = []
        for group in groups:
            slots += group
            slots += [Description("")] * (_SLOTS - len(group))
        classes = [labels(slot, model.config) for slot in slots]
        vectors = [amounts(slot, model.config) for slot in slots]
        self.labels = torch.tensor(classes, device=self.device).unflatten(0, (-1, _SLOTS))
        self.vectors = torch.tensor(vectors, device=self.device).unflatten(0, (-1, _SLOTS))

    def losses(self, bucket: int, held_out: bool) -> Losses:
        rows = self.pool.draw(self.batch, held_out)
        with self.autocast():
            vector, logits = self.model(*(part[rows] for part in self.packed))
        used = self.used[rows]
        losses = {}
        for index, (attribute, scores) in enumerate(zip(self.model.config.classes, logits, strict=True)):
            true = self.labels[rows, :, index]
            cross_entropy = F.cross_entropy(scores.mT, true, reduction="none", label_smoothing=0.01)
            losses[attribute] = masked_mean(cross_entropy, used)
        error = F.smooth_l1_loss(vector, self.vectors[rows], reduction="none", beta=0.3)
        return losses | {"projection": 2 * masked_mean(error.sum(-1), used)}
