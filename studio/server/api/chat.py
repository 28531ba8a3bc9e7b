"""The pieces of text that chat programs send: cut from an answer anywhere, and written with no thought of SSML."""

import re

from studio.core.errors import StudioError
from studio.text import Lexicon, NothingToSay, normalize, passages, prepare
from studio.text.reading import MAX_SPOKEN_CHARACTERS

_DOCUMENT = re.compile(r"\s*(?:<[?!][^<>]*>\s*)*<speak\b.*</speak>\s*", re.DOTALL | re.IGNORECASE)
_TAG = re.compile(r"</?(?=[A-Za-z])(?:([^<>]*?)/?>)?")  # or its opening bracket alone


def readable(text: str) -> tuple[str, tuple[str, ...]]:
    """The text to speak, and notes on it. Tags that make no SSML are read as words, except in a whole document."""
    if "<" not in text or _DOCUMENT.fullmatch(text):
        return text, ()
    try:
        passages(text)
    except NothingToSay:
        pass
    except StudioError as fault:
        return _TAG.sub(r" \1 ", text), (f"Its tags were read as words. {fault}",)
    return text, ()


def is_wordless(text: str, lexicon: Lexicon) -> bool:
    """Whether it holds only marks, emoji or markup."""
    if not text.strip(" \ufffd") or text.isspace():  # U+FFFD is what is left of an emoji that was cut in two
        return True
    try:
        normalize(text, lexicon=lexicon)
    except NothingToSay:
        return True
    except StudioError:  # the engine will name the fault
        pass
    return False


def is_one_sentence(text: str) -> bool:
    try:
        return len(prepare(text, longest=MAX_SPOKEN_CHARACTERS)) == 1
    except StudioError:  # an outside system may read what the studio cannot
        return False
