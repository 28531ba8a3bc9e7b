"""A stage for a trained style encoder: it learns the emotions, and whether a text speaks of a voice at all.

The adapter and the other attributes stay as they are. So each description is read once, which a CPU can afford.
"""

from functools import cached_property
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.models.pl_tts.style_encoder import SUBJECT, StyleEncoder
from studio.training.corpus import Pool
from studio.training.descriptions import Description, descriptions, written
from studio.training.descriptions.grammar import Split
from studio.training.recipe import Data, Losses, Recipe
from studio.training.recipes.style import StyleRecipe, amounts, labels, packs

_WEIGHT_DECAY = 0.01


class _Table(NamedTuple):
    """A row for each description."""

    pool: Pool
    embeddings: Tensor
    labels: Tensor
    amounts: Tensor


def _chosen(split: Split, others: int, emotions: set[str]) -> list[Description]:
    """Every written line that has an emotion or says nothing of a voice, and so many of every kind."""
    lines = written(split, "moods", "axes", "emotions", "wordings", "unrelated")
    return [line for line in lines if line.stated & emotions or not line.stated] + descriptions(split, others)


class StyleHeadsRecipe(Recipe):
    Network = StyleEncoder
    settings: ClassVar = StyleRecipe.settings
    rate = 1e-3
    cpu_batch = 512
    gpu_batch = 512
    compiles = False
    others = 1800

    def __init__(self, model: StyleEncoder, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        model.suit(self.device)
        model.pretrained.requires_grad_(False)

    @cached_property
    def _table(self) -> _Table:
        """Made at the first step, by when the model has the weights that it starts from."""
        config = self.model.config
        training, training_embeddings = self._read(_chosen("train", self.others, set(config.emotions)))
        held_out, held_out_embeddings = self._read(_chosen("held-out", self.others // 6, set(config.emotions)))
        return _Table(
            pool=Pool.consecutive(len(training), len(held_out), self.device),
            embeddings=torch.cat([training_embeddings, held_out_embeddings]),
            labels=torch.tensor([labels(row, config) for row in training + held_out], device=self.device),
            amounts=torch.tensor([amounts(row, config) for row in training + held_out], device=self.device),
        )

    @torch.no_grad()
    def _read(self, rows: list[Description]) -> tuple[list[Description], Tensor]:
        self.model.pretrained.eval()
        read = []
        embeddings = []
        for group, packed in packs(self.model, rows):
            read += group
            with self.autocast():
                embeddings.append(self.model.embed(*(part.to(self.device) for part in packed))[0])
        return read, torch.cat(embeddings)

    def losses(self, bucket: int, held_out: bool) -> Losses:
        config = self.model.config
        table = self._table
        rows = table.pool.draw(self.batch, held_out)
        vector, logits = self.model.heads(table.embeddings[rows])
        losses = {}
        for index, (attribute, scores) in enumerate(zip(config.classes, logits, strict=True)):
            if attribute in (*config.emotions, SUBJECT):
                losses[attribute] = F.cross_entropy(scores, table.labels[rows, index])
        new_weights = [
            self.model.classifier.weight[-2 * len(losses) :],
            self.model.projection.weight[len(config.axes) :],
        ]
        error = F.mse_loss(vector, table.amounts[rows], reduction="none")[:, len(config.axes) :]
        return losses | {
            "projection": 4 * error.sum(1).mean(),
            "decay": _WEIGHT_DECAY * torch.cat(new_weights).square().sum(),
        }
