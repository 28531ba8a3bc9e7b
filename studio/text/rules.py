"""The rewrite rules that a language's reading is built from."""

import re
from collections.abc import Callable, Iterable

from studio.text.traced import Replacement, Traced

type Match = re.Match[str]
type Rule = tuple[str, Replacement]  # a pattern and what replaces it
CONTEXT = 40  # characters that a rule sees on each side of its match; a bound keeps time linear
CLUSTER = ".[\u0300-\u036f\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*"  # a character, with those that combine with it
SINGLE_SPACES: list[Rule] = [(r"\s{2,}|[^\S ]", " "), ("^ | $", "")]
_SENTENCE_END = r"(?<=\w\w[.?!]) (?=[A-Z])"


def rewrite(text: str, rules: Iterable[Rule]) -> str:
    """Apply rules in order. Patterns compile on first use, so those that a text never needs cost nothing."""
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def expand(text: Traced, rules: Iterable[Rule]) -> Traced:
    """Apply rules in order, so that the words that a function returns never fuse with their neighbours."""
    return text.rewritten((pattern, _spaced(say) if callable(say) else say) for pattern, say in rules)


def _spaced(say: Callable[[Match], str]) -> Callable[[Match], str]:
    def replace(found: Match) -> str:
        words = say(found)
        if words == found[0]:
            return words
        if before(found)[-1:].isalnum():
            words = " " + words
        if after(found)[:1].isalnum():
            words += " "
        return words

    return replace


def before(found: Match) -> str:
    return found.string[max(0, found.start() - CONTEXT) : found.start()]


def after(found: Match) -> str:
    return found.string[found.end() : found.end() + CONTEXT]


def in_sentence(found: Match) -> tuple[str, str]:
    """What lies before and after, without the neighbouring sentences."""
    return re.split(_SENTENCE_END, before(found))[-1], re.split(_SENTENCE_END, after(found))[0]


def any_of(options: Iterable[str]) -> str:
    """A pattern for the longest of some literal strings."""
    return "(?:" + "|".join(re.escape(option) for option in sorted(options, key=len, reverse=True)) + ")"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def table(entries: str) -> dict[str, str]:
    """A dictionary from comma-separated entries such as `ft=foot, sq ft=square foot`."""
    return dict(entry.strip().split("=") for entry in entries.split(","))
