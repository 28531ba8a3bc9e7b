"""The grammar's writer: draws what a plain description asks for, then words it."""

import random
import re
from collections.abc import Sequence

from studio.training.descriptions.description import Description
from studio.training.descriptions.grammar import Split, as_typed, belonging_to, choose, load, tidy

ATTRIBUTES = ("pitch", "speed", "volume")
LEVELS = {-1: "low", 0: "normal", 1: "high"}
DEGREES = {"slightly": 0.6, "plainly": 1.0, "very": 1.3}
SLOT = re.compile(r"\[(\w+)\]")
# How often a role is filled by a whole phrase ("briskly") rather than by a pattern ("at a high speed").
PHRASE_SHARE = {"adjective": 0.95, "adverb": 0.5, "order": 0.7, "tag": 0.5, "clause": 0.2, "thing": 0.12, "field": 0.0}
# A whole phrase standing in another role: the role it is taken from, and its new surroundings.
BORROWED = {
    "tag": [("adjective", "_"), ("adjective", "_"), ("adverb", "_"), ("adjective", "_ voice")],
    "clause": [("adverb", "<he> <speaks> _"), ("adjective", "<his> voice is _")],
    "thing": [("adjective", "a _ {voice|delivery|sound}")],
}


class Writer:
    """Writes one description, and keeps what it has said so far."""

    def __init__(self, split: Split, rng: random.Random) -> None:
        self.split = split
        self.rng = rng
        self.frames = load("frames")
        self.attributes = load("attributes")
        self.gender: str | None = None
        self.gender_said = False
        self.values: dict[str, float] = {}

    def describe(self) -> Description:
        rng = self.rng
        (count,) = rng.choices([4, 3, 2, 1], weights=[47, 17, 18, 18])
        stated = rng.sample(["gender", *ATTRIBUTES], count)
        if "gender" in stated:
            stated.remove("gender")
            self.gender = rng.choice(["female", "male"])
        text = self.fill(self.sentence(stated) if stated else self.wording(self.frames["bare"]))
        if self.gender and not self.gender_said:
            text = self.attach(text, self.fill(self.wording(self.frames["gender"])))
        if rng.random() < 0.1:
            text = self.attach(text, self.wording(self.frames["fillers"]))
        return Description(as_typed(tidy(text), rng), self.gender, self.values)

    def wording(self, wordings: Sequence[str]) -> str:
        """One of those that belong to this split alone."""
        return choose(belonging_to(self.split, wordings), self.rng)

    def word(self, words: Sequence[str]) -> str:
        """A held-out row may use the training words too."""
        usable = belonging_to("train", words) if self.split == "train" else words
        return choose(usable, self.rng)

    def attach(self, text: str, extra: str) -> str:
        return self.rng.choice([f"{tidy(text)}, {extra}", f"{extra}, {tidy(text)}"]).replace("?,", "?")

    def fill(self, text: str) -> str:
        """Replaces each `<name>` with a word from that list."""
        return re.sub(r"<(\w{2,})>", lambda name: self.fill(self.lookup(name[1])), text)

    def lookup(self, name: str) -> str:
        people = self.frames[self.gender or "anyone"]
        if name == "who":
            if self.rng.random() < 0.04:
                return "<named>"
            return choose(["{a|a|a|a|the|the|this} <person>"], self.rng)
        if name in people:
            self.gender_said = True
            return self.word(people[name])
        return self.word(self.frames["words"][name])

    def sentence(self, stated: list[str]) -> str:
        """A frame whose slots share out the stated attributes. A group of attributes shares one value."""
        shared = 1
        if len(stated) > 1 and self.rng.random() < 0.14:
            shared = self.rng.randint(2, len(stated))
        groups = [stated[:shared], *([name] for name in stated[shared:])]
        self.rng.shuffle(groups)
        frame = self.wording([frame for frame in self.frames["frames"] if len(SLOT.findall(frame)) <= len(groups)])
        slots = [[groups.pop()] for _ in SLOT.findall(frame)]
        for group in groups:
            self.rng.choice(slots).append(group)

        def fill_slot(slot: re.Match[str]) -> str:
            role = slot[1]
            return self.join(role, [self.phrase(role, group) for group in slots.pop()])

        return SLOT.sub(fill_slot, frame)

    def join(self, role: str, phrases: list[str]) -> str:
        if role in ("tag", "field"):
            return self.rng.choice([", ", ", ", ", ", "; ", " ", " | ", " + ", ". "]).join(phrases)
        *first, last = phrases
        if not first:
            return last
        links = [" and ", " and ", " and ", ", and ", ", ", " but ", " yet "]
        if role in ("adverb", "adjective"):
            links += [" ", " "]
        separator = self.rng.choice([", ", ", ", " and "])
        return separator.join(first) + self.rng.choice(links) + last

    def phrase(self, role: str, group: list[str]) -> str:
        """Draws one value for a group of attributes, and words it."""
        (sign,) = self.rng.choices([-1, 0, 1], weights=[36, 28, 36])
        share = PHRASE_SHARE[role]
        if sign == 0 and role != "adjective":
            share *= 0.4  # people say "normal" with the attribute's name far more often than in other words
        if len(group) == 1 and self.rng.random() < share:
            text, size = self.whole_phrase(role, group[0], sign)
        else:
            text = self.pattern(role, group, sign)
            size = 1.0
        if "<deg>" in text:
            (degree,) = self.rng.choices([None, *DEGREES], weights=[70, 11, 6, 13])
            text = text.replace("<deg>", f"<{degree}> " if degree else "")
            size = DEGREES[degree] if degree else 1.0
        self.values |= dict.fromkeys(group, sign * size)
        return text

    def whole_phrase(self, role: str, attribute: str, sign: int) -> tuple[str, float]:
        role, around = self.rng.choice(BORROWED.get(role, [(role, "_")]))
        text, _, size = self.wording(self.attributes[attribute][LEVELS[sign]][role]).partition(" = ")
        return choose([around], self.rng).replace("_", text), float(size or 1)

    def pattern(self, role: str, group: list[str], sign: int) -> str:
        *first, last = (self.word(self.attributes[name]["nouns"]) for name in group)
        if first:
            nouns = f"{', '.join(first)} and {last}"
            verbs = ["are", "are", "were", "are both" if len(group) == 2 else "are all"]
        else:
            nouns = last
            verbs = ["is", "is", "was"]
        pattern = self.wording(self.frames["patterns"][role])
        negated_share = 0.04 if sign else 0.12
        if self.rng.random() < negated_share and role != "adjective":
            level = self.negated_level(group, sign)
        elif sign:
            level = "<deg>" + self.level(group, sign)
        else:
            level = self.level(group, sign)
        return pattern.replace("<noun>", nouns).replace("<is>", self.rng.choice(verbs)).replace("<level>", level)

    def negated_level(self, group: list[str], sign: int) -> str:
        """Says a level by denying another, as "not too fast" does."""
        toward = sign or self.rng.choice([-1, 1])
        negation = self.word(self.frames["words"]["not_at_all" if sign else "not_too"])
        negation = negation.replace("<level>", self.level(group, toward))
        return negation.replace("<opposite>", self.level(group, -toward))

    def level(self, group: list[str], sign: int) -> str:
        """An attribute that stands alone may have words of its own, such as "brisk"."""
        own = self.attributes[group[0]][LEVELS[sign]].get("levels", []) if len(group) == 1 else []
        if sign == 0:
            return self.word(own + self.frames["words"]["normal"])
        return self.word(own or [LEVELS[sign]])
