"""The notation of the wording files.

`{a|b}` is a choice. `<name>` is filled from the list of that name. A wording that starts with `~` is held out.
Frames, patterns and phrases belong to one split alone. Single words (nouns, levels, degrees, people) are vocabulary:
held-out rows use the training ones as well as their own.
"""

import random
import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, Literal

Split = Literal["train", "held-out"]
HELD_OUT = "~"


@cache
def load(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def belonging_to(split: Split, wordings: Sequence[str]) -> list[str]:
    if split == "held-out":
        return [wording.removeprefix(HELD_OUT) for wording in wordings if wording.startswith(HELD_OUT)]
    return [wording for wording in wordings if not wording.startswith(HELD_OUT)]


def choose(wordings: Sequence[str], rng: random.Random) -> str:
    """One of the wordings, with its choices made."""
    wording = rng.choice(wordings).removeprefix(HELD_OUT)
    return re.sub(r"\{([^{}]*)\}", lambda choice: rng.choice(choice[1].split("|")), wording)


def tidy(text: str) -> str:
    """Mends the seams between phrases: spaces, doubled articles, "a" before a vowel."""
    text = re.sub(r" (?=[,.;:?])", "", " ".join(text.split()))
    text = re.sub(r"\b(a|the|his|her|their) a\b", r"\1", text)
    return re.sub(r"\ba (?=[aeio]|u[nlpr])(?!and\b)", "an ", text).strip(" ,;:-/")


def mistype(text: str, rng: random.Random) -> str:
    """Drops, doubles or swaps a letter inside one word, long enough to stay recognisable."""
    words = [word for word in re.finditer(r"[a-z]{5,}", text) if word[0] not in ("female", "woman", "women")]
    if not words:
        return text
    word = rng.choice(words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    first = text[at]
    second = text[at + 1]
    dropped = second
    doubled = first + first + second
    swapped = second + first
    return text[:at] + rng.choice([dropped, doubled, swapped]) + text[at + 2 :]


def as_typed(text: str, rng: random.Random) -> str:
    """The text with someone's habits of case and punctuation, and now and then a typo."""
    if rng.random() < 0.08:
        text = mistype(text, rng)
    habit = rng.random()
    if habit < 0.6:
        text = re.sub(r"(^|[.?] )([a-z])", lambda start: start[1] + start[2].upper(), text)
        if text[-1:].isalpha():
            text += rng.choice([".", ".", ".", "", "!"])
        return text
    if habit < 0.63:
        return text.upper()
    if habit < 0.66:
        return text.title()
    return text
