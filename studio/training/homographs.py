"""Fits the homograph classifier, and scores it on text that is normalised and split as a user's is.

python -m studio.training.homographs WikipediaHomographData/data checkpoints/homographs
"""

import argparse
import csv
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray
from safetensors.numpy import load_file, save
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from studio.core.files import write_file
from studio.core.hub import locate
from studio.text import get_language, normalize
from studio.text.english.pronounce.context import Context, tokens_of
from studio.text.english.pronounce.homographs import Classifier, Sense, load, senses

BERT = "sentence-transformers/all-MiniLM-L6-v2"
SIZE = 64  # of a word's vector
# The spread of each kind of weight's Gaussian prior. Shared weights have the most room, since everyday sentences use
# senses that Wikipedia hardly does.
BIAS = 1.0
OWN = 0.6
SHARED = 0.8
NEAR = 1.5
TOPIC = 5.0
SMALLEST_WEIGHT = 0.02


class LabelledHomograph(NamedTuple):
    sense: str
    tokens: list[str]  # of the chunk that holds it
    at: int  # its place among them

    @property
    def options(self) -> list[Sense]:
        return senses()[self.sense.partition("_")[0]]


def read_examples(folder: Path) -> Iterator[LabelledHomograph]:
    for path in sorted(folder.glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if example := _example(row):
                    yield example


def _example(row: dict[str, str]) -> LabelledHomograph | None:
    """None if the normaliser respells the word, as it does résumé, since that never reaches the classifier."""
    homograph = row["homograph"]
    before = row["sentence"].encode()[: int(row["start"])].decode(errors="ignore")
    earlier_uses = re.findall("[a-z]+", anyascii(before).lower()).count(homograph)
    spoken = " ".join(normalize(row["sentence"], "en").split())
    uses = []
    for chunks in get_language("en").split(spoken, 140):
        for chunk in chunks:
            tokens = [token[0] for token in tokens_of(chunk)]
            places = [at for at, token in enumerate(tokens) if token.lower() == homograph]
            uses += [LabelledHomograph(row["wordid"], tokens, at) for at in places]
    return uses[earlier_uses] if earlier_uses < len(uses) else None


def word_vectors(bert: str) -> tuple[list[str], NDArray[np.int8]]:
    """The principal components of BERT's input embeddings of whole words."""
    folder = locate(bert)
    words = (folder / "vocab.txt").read_text(encoding="utf-8").split("\n")
    rows = [row for row, word in enumerate(words) if word.isalpha() and word.isascii()]
    vectors = load_file(folder / "model.safetensors")["embeddings.word_embeddings.weight"][rows]
    vectors -= vectors.mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    components = np.linalg.eigh(vectors.T @ vectors)[1][:, -SIZE:]
    return [words[row] for row in rows], np.round(127 * vectors @ components).astype(np.int8)


class _Features(NamedTuple):
    """A sparse row of the design matrix."""

    columns: NDArray[Any]
    values: NDArray[Any]


class _Design:
    """The regression's columns: a block for each sense's topic and each role's neighbours, then named features."""

    def __init__(self, untrained: Classifier) -> None:
        self.untrained = untrained
        self.spreads: list[float] = []  # of each column's prior
        self.named: dict[str, int] = {}
        every_sense = [sense for options in senses().values() for sense in options]
        self.blocks = {sense.name: self._new_columns(SIZE, TOPIC) for sense in every_sense}
        near, _ = untrained.surroundings(["a"], 0)
        for role in sorted({sense.role for sense in every_sense}):
            self.blocks[role] = self._new_columns(len(near), NEAR)

    def _new_columns(self, count: int, spread: float) -> NDArray[Any]:
        first = len(self.spreads)
        self.spreads += [spread] * count
        return first + np.arange(count)

    def _column(self, owner: str, name: str, spread: float) -> int:
        key = f"{owner} {name}"
        if key not in self.named:
            (self.named[key],) = self._new_columns(1, spread)
        return self.named[key]

    def _features(self, example: LabelledHomograph) -> dict[str, _Features]:
        """Of each sense that the word could have."""
        names = Context(example.tokens, example.at).features()
        near, topic = self.untrained.surroundings(example.tokens, example.at)
        features = {}
        for sense in example.options:
            named = [self._column(sense.name, name, BIAS if name == "always" else OWN) for name in names]
            named += [self._column(role, name, SHARED) for role in sense.roles for name in names]
            features[sense.name] = _Features(
                columns=np.concatenate([named, self.blocks[sense.name], *(self.blocks[role] for role in sense.roles)]),
                values=np.concatenate([np.ones(len(named)), topic, *(near for _ in sense.roles)]),
            )
        return features

    def matrix(self, examples: Sequence[LabelledHomograph]) -> Any:
        """A row for each wrong sense of each example: the right sense's features less its own."""
        columns = []
        values = []
        for example in examples:
            features = self._features(example)
            right = features.pop(example.sense)
            for wrong in features.values():
                columns.append(np.concatenate([right.columns, wrong.columns]))
                values.append(np.concatenate([right.values, -wrong.values]))
        row_starts = np.cumsum([0, *map(len, columns)])
        shape = (len(columns), len(self.spreads))
        return sparse.csr_matrix((np.concatenate(values), np.concatenate(columns), row_starts), shape)


def fit(examples: Sequence[LabelledHomograph], words: list[str], vectors: NDArray[np.int8]) -> dict[str, NDArray[Any]]:
    """Logistic regression on the difference between the right sense's features and each wrong one's."""
    design = _Design(Classifier({word: row for row, word in enumerate(words)}, vectors, {}, {}))
    matrix = design.matrix(examples)
    weights = _most_probable(matrix @ sparse.diags(design.spreads)) * design.spreads
    kept = {key: column for key, column in design.named.items() if abs(weights[column]) >= SMALLEST_WEIGHT}
    return {
        "vectors": vectors,
        **{name: weights[block].astype(np.float16) for name, block in design.blocks.items()},
        "weights": weights[list(kept.values())].astype(np.float16),
        "words": _as_bytes(words),
        "features": _as_bytes(list(kept)),
    }


def _as_bytes(lines: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def _most_probable(design: Any) -> NDArray[np.float64]:
    """The weights with the greatest posterior, under a unit Gaussian prior."""

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margins = design @ weights
        value = np.logaddexp(0, -margins).sum() + weights @ weights / 2
        gradient = weights - design.T @ expit(-margins)
        return value, gradient

    return minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 80}).x


def write(folder: Path, tensors: dict[str, NDArray[Any]]) -> None:
    write_file(folder / "model.safetensors", save(tensors))
    write_file(folder / "config.json", json.dumps({"format": 1, "kind": "homographs", "bert": BERT}, indent=2) + "\n")


def accuracy(classifier: Classifier, examples: Sequence[LabelledHomograph]) -> float:
    right = [classifier.choose(each.options, each.tokens, each.at).name == each.sense for each in examples]
    return float(np.mean(right))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/ and eval/")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    training = list(read_examples(args.data / "train"))
    words, vectors = word_vectors(BERT)
    write(args.out, fit(training, words, vectors))
    held_out = list(read_examples(args.data / "eval"))
    print(f"{accuracy(load(args.out), held_out):.1%} of {len(held_out):,} evaluation sentences")


if __name__ == "__main__":
    main()
