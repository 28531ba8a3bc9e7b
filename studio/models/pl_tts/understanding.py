"""What a style asks for: the Llama model's reading of its words, and the values that were set by hand."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from studio.audio.take import Understood
from studio.core.cache import Cache
from studio.models.loader import ModelLoader
from studio.models.pl_tts.style_encoder import StyleEncoder
from studio.runtime.cuda_graphs import Graphed, padded
from studio.systems.style import AXES, NOTICEABLE, WIDEST, grade, parse_style

_LIMITS = {
    "accent": "an accent",
    "person": "the voice of a particular person",
    "sound": "singing, laughter or any sound other than speech",
}
_CLAUSE_BREAK = re.compile(r"[,;!?。、，]|\.\s|\s(?:and|but|with)\s", re.IGNORECASE)
_MOST_CLAUSES = 6  # a longer description is prose, whose clauses need not each ask for something
_SURE = 0.9
_CLEAR = 0.5
_EXPANSION = 0.55

Reading = dict[str, Understood]  # by attribute


@dataclass(frozen=True)
class Asked:
    attributes: Mapping[str, Understood]  # the gender and the axes
    limit: str | None = None  # what was asked for and cannot be given
    unread: tuple[str, ...] = ()  # the clauses that changed nothing

    @property
    def anything(self) -> bool:
        return any(attribute.value for attribute in self.attributes.values())

    def notes(self, used: bool) -> list[str]:
        notes = [f"PL-TTS cannot give {_LIMITS[self.limit]}."] if self.limit else []
        if not used and not self.limit:
            notes.append("Nothing in the style was understood. Describe a mood, a character or how the voice sounds.")
        elif used and self.limit:
            notes[0] += " The rest of the style was used."
        if used and self.unread:
            notes.append(
                f"The style was partly understood: {', '.join(f'“{c}”' for c in self.unread)} changed nothing."
            )
        return notes


def audible(amount: float) -> float:
    """A projection that is unsure of the degree shrinks towards zero. This gives a small amount its size back."""
    return math.copysign(max(abs(amount), abs(amount) ** _EXPANSION), amount)


def _states(found: Understood, amount: float) -> bool:
    """Whether the classifier is sure that an axis is spoken of, or the projection bears it out."""
    return found.value is not None and (found.confidence >= _SURE or abs(amount) >= _CLEAR)


def _stated(reading: Reading) -> dict[str, str]:
    return {name: attribute.value for name, attribute in reading.items() if attribute.value}


class StyleReader:
    def __init__(self, loader: ModelLoader) -> None:
        self._loader = loader
        self._encode = Graphed(self._forward, loader.graphs)
        self._known = Cache(256)

    @property
    def encoder(self) -> StyleEncoder:
        return self._loader.network(StyleEncoder, "pl-tts-style", exact=True)

    def _forward(self, *packed: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
        with torch.autocast("cpu", enabled=False):
            return self.encoder(*packed)

    def read(self, descriptions: Sequence[str]) -> list[Reading]:
        """An amount is the projection's. The classifier only tells which axes a description speaks of at all."""
        config = self.encoder.config
        packed = self.encoder.pack(self.encoder.tokenize(descriptions))
        vectors, logits = self._encode(*(padded(x, 64, self._loader.device) for x in packed))
        readings = []
        for row, vector in enumerate(vectors[0, : len(descriptions)].clamp(-WIDEST, WIDEST).tolist()):
            reading = {}
            for (name, classes), scores in zip(config.classes.items(), logits, strict=True):
                confidence, best = scores[0, row].softmax(0).max(0)
                reading[name] = Understood(classes[int(best)], float(confidence))
            amounts = dict(zip(config.axes, vector, strict=True))
            speaks_of_a_voice = any(_states(reading[axis], amount) for axis, amount in amounts.items())
            for axis, amount in amounts.items():
                value = reading[axis].value
                confidence = reading[axis].confidence
                amount = audible(amount) if value == grade(axis, math.copysign(1, amount)) else amount
                stated = speaks_of_a_voice and (value or abs(amount) >= NOTICEABLE)
                reading[axis] = (
                    Understood(grade(axis, amount), confidence, round(amount, 2))
                    if stated
                    else Understood(None, confidence)
                )
            readings.append(reading)
        return readings

    def _describe(self, description: str) -> Asked:
        clauses = [clause.strip(" .") for clause in _CLAUSE_BREAK.split(description) if re.search(r"\w", clause)]
        clauses = clauses if 1 < len(clauses) <= _MOST_CLAUSES else []
        whole, *alone = self.read([description, *clauses])
        # A clause that says nothing alone may still matter: "pitch and volume are low".
        idle = [clause for clause, reading in zip(clauses, alone, strict=True) if not _stated(reading)]
        rests = {clause: ", ".join(c for c in clauses if c != clause) for clause in idle}
        known = dict(zip(clauses, alone, strict=True))
        if new := [rest for rest in rests.values() if rest not in known]:  # each pass reads all the model's weights
            known |= zip(new, self.read(new), strict=True)
        unread = [clause for clause, rest in rests.items() if _stated(whole).keys() <= _stated(known[rest]).keys()]
        limits = (_stated(reading).get("limit") for reading in (whole, *alone))
        return Asked({k: v for k, v in whole.items() if k != "limit"}, next(filter(None, limits), None), tuple(unread))

    def __call__(self, text: str) -> Asked:
        style = parse_style(text)
        nothing = Asked({name: Understood(None, 1.0) for name in ("gender", *AXES)})
        asked = (
            self._known.get(style.description, lambda: self._describe(style.description))
            if style.description
            else nothing
        )
        given = {axis: Understood(grade(axis, amount), 1.0, amount) for axis, amount in style.values.items()}
        given |= {"gender": Understood(style.gender, 1.0)} if style.gender else {}
        unread = (style.description,) if style.description and not asked.anything and not asked.limit else asked.unread
        return Asked({**nothing.attributes, **asked.attributes, **given}, asked.limit, unread)
