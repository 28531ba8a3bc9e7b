"""What a style asks for: the Llama model's reading of its words, and the values that were set by hand."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from studio.audio.take import Understood
from studio.core.cache import Cache
from studio.models.loader import ModelLoader
from studio.models.pl_tts.style_encoder import SUBJECT, StyleEncoder
from studio.runtime.cuda_graphs import Graphed, padded
from studio.systems.style import AXES, EMOTIONS, NOTICEABLE, SOFTEST, WHISPER, WIDEST, grade, parse_style

_LIMITS = {
    "accent": "an accent",
    "person": "the voice of a particular person",
    "sound": "singing, laughter or any sound other than speech",
}
_CLAUSE_BREAK = re.compile(r"[,;!?。、，]|\.\s|\s(?:and|but|with)\s", re.IGNORECASE)
_MOST_CLAUSES = 6  # a longer description is prose, whose clauses need not each ask for something
_SURE = 0.9  # the classifier's confidence that an axis is spoken of
_CLEAR = 0.5  # an amount that shows as much by itself
_EXPANSION = 0.55  # the power that lifts small amounts
_WHISPERED = 1.1  # a described effort below minus this asks for a whisper
_CHILD_PITCH = 1.0
_CHILD_SIZE = -0.8
_TOKEN_STEP = 64  # on CUDA, prompts are padded to a multiple of this

Attributes = dict[str, Understood]  # by name


@dataclass(frozen=True)
class StyleReading:
    attributes: Mapping[str, Understood]  # the gender, the axes, and the emotions that are asked for
    limit: str | None = None  # what was asked for and cannot be given
    unread: tuple[str, ...] = ()  # the clauses that changed nothing

    @property
    def gender(self) -> str | None:
        return self.attributes["gender"].value if self.attributes else None

    @property
    def anything(self) -> bool:
        return any(attribute.value for attribute in self.attributes.values())

    @property
    def emotions(self) -> list[str]:
        return [name for name in self.attributes if name in EMOTIONS]

    def notes(self, used: bool) -> list[str]:
        notes = [f"PL-TTS cannot give {_LIMITS[self.limit]}."] if self.limit else []
        if not used and not self.limit:
            notes.append("Nothing in the style was understood. Describe a mood, a character or how the voice sounds.")
        elif used and self.limit:
            notes[0] += " The rest of the style was used."
        if used and self.unread:
            quoted = ", ".join(f"“{clause}”" for clause in self.unread)
            notes.append(f"The style was partly understood: {quoted} changed nothing.")
        return notes


def audible(amount: float) -> float:
    """A projection that is unsure of the degree shrinks towards zero. This gives a small amount its size back."""
    return math.copysign(max(abs(amount), abs(amount) ** _EXPANSION), amount)


def voiced_or_whispered(effort: float) -> float:
    """Half a whisper is only rough, so words give either a voice or a whisper."""
    return min(effort, -WHISPER) if effort < -_WHISPERED else max(effort, -SOFTEST)


def _states(found: Understood, amount: float) -> bool:
    """Whether the classifier is sure that an axis is spoken of, or the projection bears it out."""
    return found.value is not None and (found.confidence >= _SURE or abs(amount) >= _CLEAR)


def _stated(reading: Attributes) -> dict[str, str]:
    return {name: attribute.value for name, attribute in reading.items() if attribute.value}


def _with_amounts(classified: Attributes, amounts: dict[str, float]) -> Attributes:
    """An amount is the projection's. The classifier only tells which axes a description speaks of at all.

    An emotion is kept only if both find it.
    """
    speaks_of_a_voice = any(_states(classified[axis], amount) for axis, amount in amounts.items())
    reading = {name: found for name, found in classified.items() if name not in EMOTIONS}
    for axis, amount in amounts.items():
        found = classified[axis]
        if axis in EMOTIONS and not (speaks_of_a_voice and found.value and amount >= NOTICEABLE):
            continue
        if axis == "effort":
            amount = voiced_or_whispered(amount)
        if found.value == grade(axis, math.copysign(1, amount)):  # both agree on the direction
            amount = audible(amount)
        if speaks_of_a_voice and (found.value or abs(amount) >= NOTICEABLE):
            reading[axis] = Understood(grade(axis, amount), found.confidence, round(amount, 2))
        else:
            reading[axis] = Understood(None, found.confidence)
    return _with_a_clean_child(reading)


def _with_a_clean_child(reading: Attributes) -> Attributes:
    """The highest pitch and the smallest size are clean alone and rough together, so words ask for less of both."""
    pitch = reading["pitch"]
    size = reading.get("size")
    if not size or pitch.amount < NOTICEABLE or size.amount > -NOTICEABLE:
        return reading
    return reading | {
        "pitch": replace(pitch, amount=min(pitch.amount, _CHILD_PITCH)),
        "size": replace(size, amount=max(size.amount, _CHILD_SIZE)),
    }


def _clauses(description: str) -> list[str]:
    """None if there is only one, or if there are so many that it is prose."""
    clauses = [clause.strip(" .") for clause in _CLAUSE_BREAK.split(description) if re.search(r"\w", clause)]
    return clauses if 1 < len(clauses) <= _MOST_CLAUSES else []


class StyleReader:
    def __init__(self, loader: ModelLoader) -> None:
        self._loader = loader
        self._encode = Graphed(self._forward, loader.graphs)
        self._recent = Cache(256)

    @property
    def encoder(self) -> StyleEncoder:
        return self._loader.network(StyleEncoder, "pl-tts-style", exact=True)

    def _forward(self, *packed: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
        with torch.autocast("cpu", enabled=False):
            return self.encoder(*packed)

    def read(self, descriptions: Sequence[str], of_a_voice: bool = False) -> list[Attributes]:
        """All in one pass, which costs little more than one alone. `of_a_voice` says that their subject is known."""
        config = self.encoder.config
        packed = self.encoder.pack(self.encoder.tokenize(descriptions))
        vectors, logits = self._encode(*(padded(x, _TOKEN_STEP, self._loader.device) for x in packed))
        readings = []
        for row, vector in enumerate(vectors[0, : len(descriptions)].clamp(-WIDEST, WIDEST).tolist()):
            classified = {}
            for (name, classes), scores in zip(config.classes.items(), logits, strict=True):
                confidence, best = scores[0, row].softmax(0).max(0)
                classified[name] = Understood(classes[int(best)], float(confidence))
            subject = classified.pop(SUBJECT, None)
            if subject and not subject.value and not of_a_voice:
                classified = dict.fromkeys(classified, subject)
            readings.append(_with_amounts(classified, dict(zip(config.amounts, vector, strict=True))))
        return readings

    def _describe(self, description: str) -> StyleReading:
        clauses = _clauses(description)
        whole, *alone = self.read([description, *clauses])
        if not _stated(whole) and any(map(_stated, alone)):  # other words must not drown a clause that is of a voice
            (whole,) = self.read([description], of_a_voice=True)
        limits = [stated["limit"] for stated in map(_stated, (whole, *alone)) if "limit" in stated]
        attributes = {name: found for name, found in whole.items() if name != "limit"}
        return StyleReading(attributes, limits[0] if limits else None, self._unread(whole, clauses, alone))

    def _unread(self, whole: Attributes, clauses: list[str], alone: list[Attributes]) -> tuple[str, ...]:
        """The clauses that say nothing alone, and whose loss changes nothing.

        The second test is needed for such as "pitch and volume are low".
        """
        readings = dict(zip(clauses, alone, strict=True))
        idle = [clause for clause, reading in zip(clauses, alone, strict=True) if not _stated(reading)]
        without = {clause: ", ".join(other for other in clauses if other != clause) for clause in idle}
        if new := [rest for rest in without.values() if rest not in readings]:
            readings |= zip(new, self.read(new), strict=True)
        wanted = _stated(whole).keys()
        return tuple(clause for clause, rest in without.items() if wanted <= _stated(readings[rest]).keys())

    def __call__(self, text: str) -> StyleReading:
        style = parse_style(text)
        attributes = {name: Understood(None, 1.0) for name in ("gender", *AXES)}
        described = StyleReading({})
        if style.description:
            described = self._recent.get(style.description, lambda: self._describe(style.description))
            if not described.anything and not described.limit:
                described = replace(described, unread=(style.description,))
        attributes |= described.attributes
        for axis, amount in style.values.items():
            attributes[axis] = Understood(grade(axis, amount), 1.0, amount)
            if axis in EMOTIONS and not amount:
                del attributes[axis]
        if style.gender:
            attributes["gender"] = Understood(style.gender, 1.0)
        return replace(described, attributes=attributes)
