"""Fit the homograph classifier, and score it as a reader meets it.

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
SIZE = 64
# The spread of each kind of weight's Gaussian prior. Shared weights have the most room, since everyday sentences use
# senses that Wikipedia hardly does.
BIAS = 1.0
OWN = 0.6
SHARED = 0.8
NEAR = 1.5
TOPIC = 5.0
SMALLEST_WEIGHT = 0.02


class Example(NamedTuple):
    sense: str
    tokens: list[str]  # of the chunk that holds it
    at: int

    @property
    def options(self) -> list[Sense]:
        return senses()[self.sense.partition("_")[0]]


def read_examples(folder: Path) -> Iterator[Example]:
    """An example whose word the normaliser respells, as it does résumé, never reaches the classifier."""
    for path in sorted(folder.glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                opening = row["sentence"].encode()[: int(row["start"])].decode(errors="ignore")
                earlier = re.findall("[a-z]+", anyascii(opening).lower()).count(row["homograph"])
                sentences = get_language("en").split(" ".join(normalize(row["sentence"], "en").split()), 140)
                chunks = [[token[0] for token in tokens_of(part)] for parts in sentences for part in parts]
                found = [(c, at) for c in chunks for at, token in enumerate(c) if token.lower() == row["homograph"]]
                if earlier < len(found):
                    yield Example(row["wordid"], *found[earlier])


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


def fit(examples: Sequence[Example], words: list[str], vectors: NDArray[np.int8]) -> dict[str, NDArray[Any]]:
    """Logistic regression on the difference between the right sense's features and each wrong one's."""
    reader = Classifier({word: row for row, word in enumerate(words)}, vectors, {}, {})
    every = [sense for options in senses().values() for sense in options]
    spreads = [TOPIC] * (len(every) * SIZE)
    blocks = {sense.name: np.arange(SIZE) + at * SIZE for at, sense in enumerate(every)}
    for role in sorted({sense.role for sense in every}):
        blocks[role] = len(spreads) + np.arange(len(reader.surroundings(["a"], 0)[0]))
        spreads += [NEAR] * len(blocks[role])
    columns: dict[str, int] = {}

    def column(owner: str, name: str, spread: float) -> int:
        if (key := f"{owner} {name}") not in columns:
            columns[key] = len(spreads)
            spreads.append(spread)
        return columns[key]

    places = []
    values = []
    for example in examples:
        names = Context(*example[1:]).features()
        (near, topic) = reader.surroundings(*example[1:])
        rows = {}
        for sense in example.options:
            named = [column(sense.name, name, BIAS if name == "always" else OWN) for name in names]
            named += [column(role, name, SHARED) for role in sense.roles for name in names]
            rows[sense.name] = (
                np.concatenate([named, blocks[sense.name], *(blocks[role] for role in sense.roles)]),
                np.concatenate([np.ones(len(named)), topic, *[near] * len(sense.roles)]),
            )
        right = rows.pop(example.sense)
        places += [np.r_[right[0], wrong[0]] for wrong in rows.values()]
        values += [np.r_[right[1], -wrong[1]] for wrong in rows.values()]
    ends = np.cumsum([0, *map(len, places)])
    design = sparse.csr_matrix((np.concatenate(values), np.concatenate(places), ends), (len(places), len(spreads)))
    weights = _most_probable(design @ sparse.diags(spreads)) * spreads
    kept = {key: at for key, at in columns.items() if abs(weights[at]) >= SMALLEST_WEIGHT}
    tensors = {name: weights[block] for name, block in blocks.items()} | {"weights": weights[[*kept.values()]]}
    texts = {"words": words, "features": list(kept)}
    return {
        "vectors": vectors,
        **{name: tensor.astype(np.float16) for name, tensor in tensors.items()},
        **{name: np.frombuffer("\n".join(lines).encode(), np.uint8) for name, lines in texts.items()},
    }


def _most_probable(design: Any) -> NDArray[np.float64]:
    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margins = design @ weights
        return np.logaddexp(0, -margins).sum() + weights @ weights / 2, weights - design.T @ expit(-margins)

    return minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 80}).x


def write(folder: Path, tensors: dict[str, NDArray[Any]]) -> None:
    write_file(folder / "model.safetensors", save(tensors))
    write_file(folder / "config.json", json.dumps({"format": 1, "kind": "homographs", "bert": BERT}, indent=2) + "\n")


def accuracy(classifier: Classifier, examples: Sequence[Example]) -> float:
    return float(np.mean([classifier.choose(e.options, e.tokens, e.at).name == e.sense for e in examples]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/ and eval/")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    write(args.out, fit(list(read_examples(args.data / "train")), *word_vectors(BERT)))
    held_out = list(read_examples(args.data / "eval"))
    print(f"{accuracy(load(args.out), held_out):.1%} of {len(held_out):,} evaluation sentences")


if __name__ == "__main__":
    main()
