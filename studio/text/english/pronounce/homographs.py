"""Words that are spelled alike and said differently, told apart by a linear model of their context.

A sense's score has three parts: weights of its own, weights that it shares with every sense of the same role (so that
"please" makes a verb of any word), and static word vectors of the neighbours and of the whole sentence.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from studio.core.paths import CHECKPOINTS
from studio.text.english.pronounce.context import Context, plain, settled_sense, tokens_of
from studio.text.english.pronounce.ipa import with_s
from studio.text.language import Pronunciation

if TYPE_CHECKING:
    from numpy.typing import NDArray

FOLDER = CHECKPOINTS / "homographs"
NEIGHBOURS = (-2, -1, 1, 2)
_INT8_SCALE = 127


class Sense(NamedTuple):
    name: str  # the word, then anything after an underscore
    role: str  # its part of speech
    sounds: str

    @property
    def roles(self) -> tuple[str, ...]:
        """An adjective stands where a noun does, more often than not."""
        return ("adjective", "noun") if self.role == "adjective" else (self.role,)


@cache
def senses() -> dict[str, list[Sense]]:
    words: dict[str, list[Sense]] = {}
    for line in Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8").splitlines()[1:]:
        sense = Sense(*line.split("\t"))
        words.setdefault(sense.name.partition("_")[0], []).append(sense)
    return words


@dataclass(frozen=True)
class Classifier:
    vocabulary: dict[str, int]
    vectors: "NDArray[Any]"  # (words, size), int8
    weights: dict[str, float]  # of "OWNER feature", where a sense or a role owns it
    dense: dict[str, "NDArray[Any]"]  # a sense's (size,) for the topic, and a role's (neighbours * size,)

    def surroundings(self, tokens: list[str], at: int) -> tuple["NDArray[Any]", "NDArray[Any]"]:
        """The neighbours' vectors end to end, and the sum of the longer words' for the topic."""
        import numpy as np

        rows = {place: self.vocabulary[word] for place, word in enumerate(plain(tokens)) if word in self.vocabulary}
        nothing = np.zeros(self.vectors.shape[1])
        near = [self.vectors[rows[at + step]] if at + step in rows else nothing for step in NEIGHBOURS]
        others = [row for place, row in rows.items() if place != at and len(tokens[place]) > 3]
        topic = self.vectors[others].sum(0) / _INT8_SCALE / max(len(others), 1) ** 0.5
        return np.concatenate(near) / _INT8_SCALE, topic

    def choose(self, options: list[Sense], tokens: list[str], at: int) -> Sense:
        context = Context(tokens, at)
        if settled := settled_sense(context.words, at):
            return next(sense for sense in options if sense.name == settled)
        for role in context.roles():
            if allowed := [sense for sense in options if sense.role == role]:
                options = allowed
                break
        names = context.features()
        near, topic = self.surroundings(tokens, at)

        def score(sense: Sense) -> float:
            owners = (sense.name, *sense.roles)
            sparse = sum(self.weights.get(f"{owner} {name}", 0) for owner in owners for name in names)
            return float(sparse + self.dense[sense.name] @ topic + sum(self.dense[role] @ near for role in sense.roles))

        return max(options, key=score)


@cache
def load(folder: Path = FOLDER) -> Classifier:
    from safetensors.numpy import load_file

    tensors = load_file(folder / "model.safetensors")
    words = tensors.pop("words").tobytes().decode().split("\n")
    names = tensors.pop("features").tobytes().decode().split("\n")
    weights = dict(zip(names, tensors.pop("weights").tolist(), strict=True))
    vocabulary = {word: row for row, word in enumerate(words)}
    vectors = tensors.pop("vectors")
    return Classifier(vocabulary, vectors, weights, dense=tensors)


def chosen(text: str) -> Iterator[Pronunciation]:
    """The sounds of each homograph in normalised text. One in -s, such as records, is judged as its stem."""
    found = tokens_of(text)
    tokens = [token[0] for token in found]
    for at, token in enumerate(found):
        word = token[0].lower()
        if word in senses():
            yield Pronunciation(*token.span(), load().choose(senses()[word], tokens, at).sounds)
        elif word.endswith("s") and {sense.role for sense in senses().get(word[:-1], [])} == {"noun", "verb"}:
            yield Pronunciation(*token.span(), with_s(load().choose(senses()[word[:-1]], tokens, at).sounds))
