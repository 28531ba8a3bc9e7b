"""PL-TTS's style encoder: a LoRA adapter on the classification of each attribute, and the projection to the axes.

The speech model takes no part, so another Llama checkpoint needs only this recipe.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.models.pl_tts.style_encoder import Packed, StyleConfig, StyleEncoder
from studio.nn.blocks import masked_mean
from studio.systems.style import grade
from studio.training.corpus import Pool, table
from studio.training.descriptions import Description, descriptions
from studio.training.recipe import Data, Losses, Recipe

_TOKENS, _SLOTS = 192, 16  # of a row of the batch, which packs as many descriptions as fit
_DESCRIPTIONS_A_ROW = 10_000


def labels(description: Description, config: StyleConfig) -> list[int]:
    """The class of each attribute."""
    named = {axis: grade(axis, amount) for axis, amount in description.amounts.items()}
    values = {"gender": description.gender, "limit": description.limit, **named}
    return [classes.index(values.get(name)) for name, classes in config.classes.items()]


class StyleRecipe(Recipe):
    Network = StyleEncoder
    rate = 5e-4
    gpu_batch = 8
    cpu_batch = 2
    compiles = False

    def __init__(self, model: StyleEncoder, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        training = list(self._packs(descriptions("train", batch * _DESCRIPTIONS_A_ROW)))
        groups, packs = zip(*training, *self._packs(descriptions("held-out", 400)), strict=True)
        self.packed = Packed(
            *(
                table((x[0].tolist() for x in column), _SLOTS if name == "ends" else _TOKENS, self.device)
                for name, column in zip(Packed._fields, zip(*packs, strict=True), strict=True)
            )
        )
        self.used = table(([1] * len(group) for group in groups), _SLOTS, self.device)
        rows = [row for group in groups for row in (*group, *[Description("")] * (_SLOTS - len(group)))]
        classes = torch.tensor([labels(row, model.config) for row in rows], device=self.device)
        vectors = torch.tensor(
            [[row.amounts.get(axis, 0.0) for axis in model.config.axes] for row in rows], device=self.device
        )
        self.labels, self.vectors = (x.unflatten(0, (-1, _SLOTS)) for x in (classes, vectors))
        order = torch.arange(len(groups), device=self.device)
        self.pool = Pool(order[: len(training)], order[len(training) :])

    def _packs(self, rows: list[Description]) -> Iterator[tuple[list[Description], Packed]]:
        group: list[tuple[Description, list[int]]] = []
        shared = len(self.model.opening)
        for row, tokens in zip(rows, self.model.tokenize([row.text for row in rows]), strict=True):
            if group and (len(group) == _SLOTS or sum(len(t) - shared for _, t in group) + len(tokens) > _TOKENS):
                yield [row for row, _ in group], self.model.pack([tokens for _, tokens in group])
                group = []
            if len(tokens) <= _TOKENS:
                group.append((row, tokens))

    def losses(self, bucket: int, held_out: bool) -> Losses:
        rows = self.pool.draw(self.batch, held_out)
        with self.autocast():
            vector, logits = self.model(*(x[rows] for x in self.packed))
        used = self.used[rows]
        classes: dict[str, Tensor] = {
            name: masked_mean(
                F.cross_entropy(x.mT, self.labels[rows, :, index], reduction="none", label_smoothing=0.01), used
            )
            for index, (name, x) in enumerate(zip(self.model.config.classes, logits, strict=True))
        }
        missed = F.smooth_l1_loss(vector, self.vectors[rows], reduction="none", beta=0.3)
        return classes | {"projection": 12 * masked_mean(missed, used[..., None])}
