"""Blind votes between two systems: who meets whom, and the votes on disk."""

import secrets
import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from studio.core.errors import StudioError
from studio.listening.arena.bradley_terry import Entrant, Standing, Vote, bradley_terry
from studio.listening.json_files import names_in, read_record, write_record
from studio.systems import System

MAX_VOTES = 100_000
_VOTE_FILE = r"[0-9a-f]+\.json"  # any other file was put there by something else, or is a copy


def draw(systems: Sequence[System], language: str, avoid: Collection[str] = ()) -> tuple[System, System, str | None]:
    """Two systems that speak the language, and a voice that both have. With no such voice, each uses its own."""
    able = [system for system in systems if system.speaks(language)]
    if len(able) < 2:
        raise StudioError("Fewer than two systems speak this sentence's language. Type it in another.")
    fresh = [system for system in able if system.name not in avoid]
    a, b = secrets.SystemRandom().sample(fresh if len(fresh) > 1 else able, 2)
    voices = [name for name, voice in a.voices.items() if name in b.voices and voice.language in ("", language)]
    return a, b, secrets.choice(voices) if voices else None


@dataclass(frozen=True)
class Battle:
    id: str  # hexadecimal
    a: Entrant
    b: Entrant


@dataclass(frozen=True)
class Leaderboard:
    standings: list[Standing]
    unreadable: list[str]  # the names of vote files that are left out


class _StoredVote(BaseModel):
    time: float = Field(ge=0, lt=1e11)
    a: str
    b: str
    share: float = Field(ge=0, le=1)
    # The first votes were stored without these.
    a_weights: str = ""
    b_weights: str = ""
    voter: str = ""


class Arena:
    """Keeps each vote in a file of its own. What was typed is not kept."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._votes: dict[str, Vote] = {}  # by file
        self._standings: list[Standing] = []
        self._lock = threading.Lock()

    def vote(self, battle: Battle, share: float, voter: str = "") -> None:
        path = self.folder / f"{battle.id}.json"
        vote = _StoredVote(
            time=time.time(),
            a=battle.a.system,
            b=battle.b.system,
            share=share,
            a_weights=battle.a.weights,
            b_weights=battle.b.weights,
            voter=voter,
        )
        with self._lock:
            if path.exists():
                raise StudioError("You have already voted on this pair. Ask for a new one.")
            if len(names_in(self.folder)) >= MAX_VOTES:
                raise StudioError(f"The arena has its {MAX_VOTES} votes and takes no more. Tell the studio's owner.")
            try:
                write_record(path, vote.model_dump())
            except OSError as error:
                raise StudioError(f"Your vote was not saved ({error.strerror}). Try again.") from error

    def leaderboard(self) -> Leaderboard:
        """From the votes that are stored now, whichever process stored them."""
        with self._lock:
            found = {name: self._votes.get(name) or self._read(name) for name in names_in(self.folder, _VOTE_FILE)}
            votes = {name: vote for name, vote in found.items() if vote}
            if votes.keys() != self._votes.keys():
                self._votes = votes
                self._standings = bradley_terry(list(votes.values()))
            return Leaderboard(self._standings, [name for name in found if name not in votes])

    def _read(self, name: str) -> Vote | None:
        try:
            stored = _StoredVote.model_validate(read_record(self.folder / name))
        except (StudioError, ValidationError):
            return None
        a = Entrant(stored.a, stored.a_weights)
        b = Entrant(stored.b, stored.b_weights)
        if a == b:
            return None
        return Vote(a, b, stored.share, voter=stored.voter or name, time=stored.time)
