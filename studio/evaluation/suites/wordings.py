"""A file of style wordings, and the fixed rule that sets aside those that contradict their key.

A line is `M_p-low_s-slow_e-high|wording;wording`: gender, pitch, speed and energy. The rule reads plain words with
regular expressions, so it shares nothing with the model under test.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from studio.core.errors import StudioError
from studio.evaluation.inputs import read_lines

type Levels = Mapping[str, int]  # by attribute: -1, 0 or 1. For gender, -1 is male and 1 female.

_KEY = re.compile(r"([mf])_p-(low|normal|high)_s-(slow|normal|fast)_e-(low|normal|high)")
_LEVELS = {
    **dict.fromkeys(["low", "slow", "small", "m"], -1),
    **dict.fromkeys(["normal", "standard", "average", "ordinary", "typical", "regular", "moderate"], 0),
    **dict.fromkeys(["high", "fast", "quick", "large", "great", "f"], 1),
}
_NOUNS = {
    "pitch": "pitch|pitched|tone",
    "speed": "speed|rate|pace|tempo",
    "volume": "volume|energy|power|intensity|loudness|amplitude|decibel|sound level",
}
_LEVEL = "|".join(level for level in _LEVELS if len(level) > 1)
_NOUN = rf"(?:(?:speaking|talking|speech|articulation) )?(?:{'|'.join(_NOUNS.values())})\b"
_GROUP = rf"{_NOUN}(?:(?:, and|,| and) {_NOUN})*"
_IS_LEVEL = rf" (?:is|are|should be) (?:both )?({_LEVEL})\b"
# "pitch and volume are low", "keep the pitch low" or "low (in) pitch and volume"
_STATEMENT = re.compile(
    rf"({_GROUP}){_IS_LEVEL}|keep(?:ing)? \w+ ({_GROUP}) ({_LEVEL})\b|\b({_LEVEL}) (?:in )?({_GROUP})(?!{_IS_LEVEL})"
)
_ALONE = {
    ("gender", -1): "man|male|gentleman|boy|he|his|him",
    ("gender", 1): "woman|female|lady|girl|she|her",
    ("pitch", -1): "deep|low voice|voice is low(?! in)",
    ("pitch", 1): "high voice",
    ("speed", -1): "slow|slowly|slower",
    ("speed", 1): "fast|quick|quickly|rapidly",
    ("volume", -1): "quiet|quietly|softly|small voice",
    ("volume", 1): "loud|loudly",
}


@dataclass(frozen=True)
class StyleWording:
    text: str
    asked: Levels
    place: str = ""  # its key and its number on that line

    @property
    def contradicts(self) -> list[str]:
        """The attributes for which it names a level other than its key's."""
        return sorted({name for name, level in named_levels(self.text) if level != self.asked[name]})

    @property
    def omits(self) -> list[str]:
        """The attributes that its key has away from normal, and that it does not name."""
        named = {name for name, _ in named_levels(self.text)}
        return [name for name, level in self.asked.items() if level and name not in named]


def named_levels(text: str) -> set[tuple[str, int]]:
    text = " ".join(text.lower().replace("-", " ").split())
    text = re.sub(r"\bnot \w+", "not", text)  # "not loud" fits two levels, so it names neither
    named = {meaning for meaning, words in _ALONE.items() if re.search(rf"\b({words})\b", text)}
    for match in _STATEMENT.finditer(text):
        level = next(_LEVELS[part] for part in match.groups() if part in _LEVELS)
        named |= {(name, level) for name, nouns in _NOUNS.items() if re.search(nouns, match[0])}
    return named


def read_wordings(path: Path) -> list[StyleWording]:
    wordings = []
    for line in read_lines(path):
        key, _, rest = (part.strip() for part in line.partition("|"))
        match = _KEY.fullmatch(key.lower())
        texts = [text.strip() for text in rest.split(";") if text.strip()]
        if not match or not texts:
            raise StudioError(f"{path} has the line {line[:50]!r}. Write it as M_p-low_s-slow_e-high|wording;wording.")
        gender, pitch, speed, volume = (_LEVELS[level] for level in match.groups())
        asked = {"gender": gender, "pitch": pitch, "speed": speed, "volume": volume}
        wordings += [StyleWording(text, asked, f"{key} {number}") for number, text in enumerate(texts, 1)]
    return wordings
