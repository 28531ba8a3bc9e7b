"""The descriptions that are written out, one to a line of the TSV files, and their variations.

After the tab come the labels: `f` or `m`; a letter of `psvlea` (pitch, speed, volume, liveliness, effort, size) with a
degree from -3 to 3; an emotion with a degree from 1 to 3; and `accent`, `person` or `sound` for what cannot be given.
A line with none says nothing of a voice. An effort of -3 is a whisper. A child or a giant also has a pitch, and a
whisper or a shout a volume, unless the text says otherwise.
"""

import random
import re
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

from studio.systems.style import AXES, EMOTIONS
from studio.training.descriptions.description import Description
from studio.training.descriptions.grammar import Split, as_typed, choose

DEGREES = (0.0, 0.55, 1.0, 1.3)
_AMOUNTS = dict(zip("psvlea", AXES, strict=True)) | {emotion: emotion for emotion in EMOTIONS}
_GENDERS = {"f": "female", "m": "male"}
_HELD_OUT = 12  # one text in so many
_OPENINGS = ["{speak|sound|make it|read this|I want it|please,|voice:|style:}"]
_PEOPLE = {"female": ["{a woman|female|female voice|a lady}"], "male": ["{a man|male|male voice|a guy}"]}


def parse(line: str) -> Description:
    text, _, labels = line.partition("\t")
    description = Description(text)
    for label in labels.split():
        if label in _GENDERS:
            description = replace(description, gender=_GENDERS[label])
        elif label.isalpha():
            description = replace(description, limit=label)
        else:
            name = label.rstrip("-0123")
            degree = int(label.removeprefix(name))
            amount = -DEGREES[-degree] if degree < 0 else DEGREES[degree]
            description = replace(description, amounts={**description.amounts, _AMOUNTS[name]: amount})
    return description


def split_of(text: str) -> Split:
    letters = re.sub(r"\W", "", text.lower())
    return "held-out" if zlib.crc32(letters.encode()) % _HELD_OUT == 0 else "train"


@cache
def written(split: Split, *names: str) -> list[Description]:
    """`moods`, `axes` and `emotions` are indirect, and `unrelated` says nothing of a voice.

    `wordings` has figures, negations, accents and everyday words in many languages. Its lines come in families
    that differ by a word, so none could be fairly held out.
    """
    rows = []
    for name in names:
        for line in Path(__file__).with_name(f"{name}.tsv").read_text("utf-8").splitlines():
            row = parse(line)
            own_split = "train" if name == "wordings" else split_of(row.text)
            if own_split == split:
                rows.append(row)
    return rows


def joined(first: Description, second: Description, rng: random.Random) -> Description:
    """Both in one description, unless they speak of the same thing."""
    if first.stated & second.stated:
        return first
    link = rng.choice([", ", ", ", " and ", ". ", "; "])
    parts = rng.sample([first, second], 2)
    return Description(
        text=link.join(part.text.rstrip(".") for part in parts),
        gender=first.gender or second.gender,
        amounts={**first.amounts, **second.amounts},
        limit=first.limit or second.limit,
    )


def varied(description: Description, other: Description, rng: random.Random) -> Description:
    """As people type it: after an opening word, with a gender, or beside another description."""
    chance = rng.random()
    if chance < 0.3:
        description = joined(description, other, rng)
    elif chance < 0.4:
        gender = rng.choice(list(_PEOPLE))
        description = joined(description, Description(choose(_PEOPLE[gender], rng), gender), rng)
    elif chance < 0.55 and description.stated and description.text.isascii():
        description = replace(description, text=f"{choose(_OPENINGS, rng)} {description.text}")
    return replace(description, text=as_typed(description.text, rng))
