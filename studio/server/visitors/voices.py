"""Kept voices: the owner's on disk for good, a visitor's among their temporary files."""

import dataclasses
import secrets
import threading
from collections.abc import Callable, Container
from functools import lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

from studio.audio.voice import MAX_NAME, Voice
from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.server.visitors.access import Caller
from studio.server.visitors.limits import Limits
from studio.server.visitors.visits import Visits

_SHOWN = ".shown"  # a file with this suffix, beside one of the owner's voices, shows that voice to visitors


@dataclasses.dataclass(frozen=True, eq=False)
class ShownVoice(Voice):
    """One of the owner's, as a visitor is given it. A page may still hold it after it has been taken back."""

    mark: Path = Path()

    def require_shown(self) -> None:
        if not _is_marked(self.mark, self):
            raise _taken_back(self.name)


def voice_bytes(voice: Voice) -> int:
    """About the size of its file, whose clips are 16-bit."""
    tensor_bytes = sum(array.nbytes for array in voice.tensors.values())
    return tensor_bytes + sum(2 * len(clip.audio) for clip in voice.clips)


class VoiceStore:
    def __init__(self, owner_folder: Path, visits: Visits, limits: Limits, built_in: Container[str]) -> None:
        self._owner_folder = owner_folder
        self._visits = visits
        self._limits = limits
        self._built_in = built_in
        self._lock = threading.RLock()
        self._refitting: WeakValueDictionary[Path, threading.Condition] = WeakValueDictionary()

    def voices(self, caller: Caller) -> dict[str, Voice]:
        return {voice.name: voice for voice in self._loaded(caller).values()}

    def shown(self) -> dict[str, Path]:
        """The files of the voices that the owner shows to visitors, by name."""
        if not any(self._owner_folder.glob(f"*{_SHOWN}")):
            return {}
        with self._lock:
            voices = self._named(self._owners_paths())
        return {voice.name: path for path, voice in voices.items() if _is_marked(_mark_of(path), voice)}

    def show(self, owner: Caller, name: str, shown: bool) -> None:
        with self._lock:
            path, voice = self._find(owner, name)
            if shown:
                write_file(_mark_of(path), voice.clips_identity)
            else:
                _mark_of(path).unlink(missing_ok=True)

    def lend(self, owner: Caller, name: str, refit: Callable[[Voice], Voice]) -> ShownVoice:
        """A shown voice, fitted again if it needs to be."""
        path = self.shown().get(name)
        if not path:
            raise _taken_back(name)
        voice = self.refit(owner, name, refit)
        values = {field.name: getattr(voice, field.name) for field in dataclasses.fields(voice)}
        return ShownVoice(**values, mark=_mark_of(path))

    def problems(self, caller: Caller) -> list[str]:
        """Why each of the caller's files that cannot be read is left out."""
        return [found for found in map(_read, self._paths(caller)) if isinstance(found, str)]

    def require_room(self, caller: Caller) -> None:
        if not caller.owner and len(caller.visit.voices) >= self._limits.voices:
            raise StudioError(f"A visitor may keep {self._limits.voices} voices. Forget one first.")

    def keep(self, caller: Caller, voice: Voice) -> str:
        """Returns the name it is kept under: its own, numbered if that is taken, so that no voice replaces another."""
        with self._lock:
            self.adopt(caller)
            return self._keep(caller, voice)

    def adopt(self, caller: Caller) -> None:
        """Keeps for good what the owner cloned while still a visitor."""
        if not caller.owner:
            return
        with self._lock:
            for path in list(caller.visit.voices):
                voice = _read(path)
                if isinstance(voice, Voice):
                    self._keep(caller, voice)
                self._discard(caller, path)

    def refit(self, caller: Caller, name: str, refit: Callable[[Voice], Voice]) -> Voice:
        """Keeps what `refit` makes of a voice in its place. A second call waits, and is given the result."""
        with self._lock:
            path, _ = self._find(caller, name)
            refit_lock = self._refitting.setdefault(path, threading.Condition())
        with refit_lock:
            _, voice = self._find(caller, name)
            fitted = refit(voice)
            if fitted is not voice:
                with self._lock:
                    path, _ = self._find(caller, name)  # it may have been forgotten or adopted meanwhile
                    fitted.save(path)
                    self.clear_memory()
            return fitted

    def forget(self, caller: Caller, name: str) -> None:
        with self._lock:
            path, _ = self._find(caller, name)
            if caller.owner:
                _mark_of(path).unlink(missing_ok=True)
                path.unlink()
            else:
                self._discard(caller, path)
            self.clear_memory()

    def clear_memory(self) -> None:
        _load.cache_clear()

    def _keep(self, caller: Caller, voice: Voice) -> str:
        kept = {each.name: each for each in self._named(self._paths(caller)).values()}
        names_of_others = {name for name, each in kept.items() if _recipe(each) != _recipe(voice)}
        if not caller.owner:
            names_of_others |= self.shown().keys()
        name = self._free_name(voice.name, names_of_others)
        if name in kept:  # the same voice is there already
            return name
        voice = dataclasses.replace(voice, name=name)
        if caller.owner:
            voice.save(self._owner_folder / f"{secrets.token_hex(8)}.safetensors")
            return name
        self.require_room(caller)
        with self._visits.new_folder(caller.visit, voice_bytes(voice), owner=False) as folder:
            caller.visit.voices.append(voice.save(folder / "voice.safetensors"))
        return name

    def _discard(self, caller: Caller, path: Path) -> None:
        caller.visit.voices.remove(path)
        self._visits.discard(caller.visit, path)

    def _find(self, caller: Caller, name: str) -> tuple[Path, Voice]:
        for path, voice in self._loaded(caller).items():
            if voice.name == name:
                return path, voice
        raise StudioError(f"You have no voice called {name!r}. Pick one that you cloned or loaded.")

    def _loaded(self, caller: Caller) -> dict[Path, Voice]:
        with self._lock:
            self.adopt(caller)
            return self._named(self._paths(caller))

    def _named(self, paths: list[Path]) -> dict[Path, Voice]:
        """Files copied into the folder by hand may share a name, and then the later ones are numbered."""
        voices: dict[Path, Voice] = {}
        for path in paths:
            voice = _read(path)
            if isinstance(voice, Voice):
                name = self._free_name(voice.name, {each.name for each in voices.values()})
                voices[path] = voice if name == voice.name else dataclasses.replace(voice, name=name)
        return voices

    def _paths(self, caller: Caller) -> list[Path]:
        return self._owners_paths() if caller.owner else list(caller.visit.voices)

    def _owners_paths(self) -> list[Path]:
        """Oldest first. Hidden files, such as those that macOS leaves, are nobody's voices."""
        return sorted(self._owner_folder.glob("[!.]*.safetensors"), key=lambda path: (_modified(path), path))

    def _free_name(self, wanted: str, taken: Container[str]) -> str:
        name = wanted
        number = 1
        while name in taken or name in self._built_in:
            number += 1
            name = f"{wanted[: MAX_NAME - 4]} {number}"
        return name


def _taken_back(name: str) -> StudioError:
    return StudioError(f"The owner has taken back the voice {name!r}. Pick another.")


def _mark_of(path: Path) -> Path:
    return path.with_suffix(_SHOWN)


def _is_marked(mark: Path, voice: Voice) -> bool:
    """The mark holds a digest of the clips, so that another voice copied over the file is not shown by mistake."""
    try:
        return mark.read_bytes() == voice.clips_identity.encode()
    except OSError:
        return False


def _recipe(voice: Voice) -> tuple[object, ...]:
    """All that makes a voice what it is, whichever weights it was fitted to."""
    return voice.clips_identity, voice.steps, voice.prior_preservation, voice.seed


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:  # reading it will say why
        return 0


def _read(path: Path) -> Voice | str:
    """The voice, or what is wrong with its file."""
    return _load(path, _modified(path))


@lru_cache(maxsize=16)
def _load(path: Path, modified: int) -> Voice | str:
    """`modified` is only part of the cache's key."""
    try:
        return Voice.load(path)
    except StudioError as error:
        return str(error)
