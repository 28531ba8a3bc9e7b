"""Comparing the texts of an edit, word by word. Case and punctuation are not differences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel

_AROUND = '.,;:!?…—–-"“”()[]'
_APOSTROPHES = str.maketrans("", "", "'‘’")


@dataclass(frozen=True)
class Replacement:
    """Words `first` to `last` (exclusive) are replaced by `words`."""

    first: int
    last: int
    words: list[str]


def _bare(words: Sequence[str]) -> list[str]:
    return [word.translate(_APOSTROPHES).strip(_AROUND).casefold() for word in words]


def find_replacements(old: Sequence[str], new: Sequence[str]) -> list[Replacement]:
    """Keeps as many words as can be kept. The longest match first would mistake a retake for the first reading."""
    found = []
    first = 0
    start = 0
    for kept in Indel.opcodes(_bare(old), _bare(new)).as_matching_blocks():
        if (kept.a, kept.b) != (first, start):
            found.append(Replacement(first, kept.a, list(new[start : kept.b])))
        first = kept.a + kept.size
        start = kept.b + kept.size
    return found


def differences(old: str, new: str) -> list[tuple[str, str]]:
    """The whole of two texts as stretches of words, each as it was and as it is."""
    words = old.split()
    stretches = []
    at = 0
    for change in find_replacements(words, new.split()):
        unchanged = words[at : change.first]
        stretches.append((unchanged, unchanged))
        stretches.append((words[change.first : change.last], change.words))
        at = change.last
    stretches.append((words[at:], words[at:]))
    return [(" ".join(was), " ".join(now)) for was, now in stretches if was or now]


def carry_corrections(heard: str, corrected: str, wanted: str) -> str:
    """`wanted` and `corrected` both began as `heard`. Puts the corrections into `wanted`, where it has no change.

    Without this, a misheard word that is put right in the transcript alone would be spoken over the true one.
    """
    base = heard.split()
    words = wanted.split()
    edits = find_replacements(base, words)
    carried = False
    for correction in reversed(list(_word_by_word(find_replacements(base, corrected.split())))):
        if not any(_clash(correction, edit) for edit in edits):
            shift = sum(len(edit.words) - (edit.last - edit.first) for edit in edits if edit.last <= correction.first)
            words[correction.first + shift : correction.last + shift] = correction.words
            carried = True
    return " ".join(words) if carried and base and corrected.strip() else wanted


def _word_by_word(replacements: list[Replacement]) -> Iterator[Replacement]:
    for each in replacements:
        if len(each.words) == each.last - each.first:
            yield from (Replacement(at, at + 1, [word]) for at, word in enumerate(each.words, each.first))
        else:
            yield each


def _clash(correction: Replacement, edit: Replacement) -> bool:
    """Whether both change the same word, or the edit already adds what the correction adds beside it."""
    if correction.first == correction.last and edit.first <= correction.first <= edit.last:
        lacking = find_replacements(edit.words, correction.words)
        return edit.first < correction.first < edit.last or not any(each.words for each in lacking)
    return correction.first < edit.last and edit.first < correction.last
