"""Each caller's pronunciation list, as they typed it: the owner's on disk, a visitor's in memory until they leave."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.core.textfile import read_text
from studio.server.visitors.access import Caller
from studio.server.visitors.limits import Limits
from studio.text import Lexicon

_parsed = lru_cache(maxsize=8)(Lexicon.parse)


class LexiconStore:
    def __init__(self, owner_file: Path, limits: Limits) -> None:
        self._owner_file = owner_file
        self._limits = limits
        self._owners_text = ""
        if owner_file.exists():
            Lexicon.read(owner_file)  # a fault made by hand is told at the start, with the file's name
            self._owners_text = read_text(owner_file)

    def typed(self, caller: Caller) -> str:
        return self._owners_text if caller.owner else caller.visit.lexicon

    def lexicon(self, caller: Caller) -> Lexicon:
        return _parsed(self.typed(caller))

    def keep(self, caller: Caller, typed: str) -> None:
        """A list with a fault is refused, and the last one stays."""
        if not caller.owner:
            self._limits.check_lexicon(len(typed))
        _parsed(typed)  # raises if it has a fault
        if not caller.owner:
            caller.visit.lexicon = typed
        elif typed != self._owners_text:
            write_file(self._owner_file, typed)
            self._owners_text = typed

    def adopt(self, owner: Caller) -> None:
        """Adds to the owner's list what they typed while still a visitor."""
        typed = owner.visit.lexicon
        if not typed:
            return
        if self._owners_text.strip():
            typed = _joined(self._owners_text, typed)
        self.keep(owner, typed)
        owner.visit.lexicon = ""


def _joined(first: str, second: str) -> str:
    """One list, in which the second wins. Where one cannot simply follow the other, their comments go at its top."""
    both = _parsed(first) | _parsed(second)
    text = f"{first.rstrip()}\n{second}"
    with suppress(StudioError):
        if _parsed(text) == both:
            return text
    comments = [line if line.startswith("# ") else f"# {line}" for line in text.splitlines() if "#" in line]
    entries = [f"{written}\t{said}" for written, said in both.entries.items()]
    return "\n".join([*comments, *entries, ""])
