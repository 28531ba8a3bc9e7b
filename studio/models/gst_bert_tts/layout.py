"""How a Japanese sentence is laid out for BERT: its subwords, then its morae, each beside the subword that it says."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

from studio.text.japanese.intonation import mora_tokens

SLOTS = 3  # the phonemes of a mora: a consonant, a glide and a vowel at most
PLACES = 8  # morae that are told apart from either end of a word


class MoraLayout(NamedTuple):
    """A unit is a mora, a mark or an edge. Positions count units from 1, so a row of zeros is padding."""

    subwords: Tensor  # (batch, subwords, 2): the id and the position
    units: Tensor  # (batch, units, 6): the position, first and last token, subword, and place from each end of the word
    slots: Tensor  # (batch, tokens): SLOTS * each token's unit + how far it is from that unit's last token


Rows = tuple[list[tuple[int, ...]], list[tuple[int, ...]], list[int]]  # one sentence's MoraLayout


@lru_cache(maxsize=50_000)
def _pieces(tokenizer: Any, word: str) -> tuple[list[int], list[int]]:
    """A word's subwords, and which of them each character is in. Marks are left to the pronunciation."""
    pieces = tokenizer.backend_tokenizer.model.tokenize("".join(filter(str.isalnum, word)) or word)
    return [piece.id for piece in pieces], [index for index, piece in enumerate(pieces) for _ in piece.value]


def lay_out(tokenizer: Any, words: Sequence[str], counts: Sequence[int], phonemes: str) -> Rows:
    """`counts` are the morae of each word. Words are cut into subwords one by one, as in Japanese BERTs."""
    morae = iter(mora_tokens(phonemes).tolist())
    subwords: list[tuple[int, ...]] = [(tokenizer.cls_token_id, 1)]
    units: list[tuple[int, ...]] = []
    slots: list[int] = []

    def add(first: int, stop: int, owner: int = 0, before: int = 0, after: int = 0) -> None:
        slots.extend(SLOTS * len(units) + stop - 1 - token for token in range(first, stop))
        units.append((len(units) + 1, first, stop - 1, owner, min(before, PLACES), min(after, PLACES)))

    def add_silences(until: int) -> None:
        for token in range(len(slots), until):
            add(token, token + 1)

    for word, count in zip(words, counts, strict=True):
        ids, piece_of = _pieces(tokenizer, word)
        for place in range(count):
            first, stop = next(morae)
            add_silences(first)
            character = place * len(piece_of) // count  # the morae are shared evenly among the characters
            add(first, stop, owner=len(subwords) + piece_of[character], before=place + 1, after=count - place)
        start = len(units) - count + 1
        for piece, subword in enumerate(ids):
            first_mora = piece_of.index(piece) * count // len(piece_of)
            subwords.append((subword, start + first_mora))
    add_silences(len(phonemes) + 2)
    return [*subwords, (tokenizer.sep_token_id, len(units))], units, slots


def stacked(sentences: Sequence[Rows], device: torch.device) -> MoraLayout:
    columns = ([torch.tensor(rows) for rows in column] for column in zip(*sentences, strict=True))
    return MoraLayout(*(torch.nn.utils.rnn.pad_sequence(column, batch_first=True).to(device) for column in columns))
