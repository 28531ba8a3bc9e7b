"""Which systems a command measures or renders, from the words that follow its `--systems`."""

from collections.abc import Sequence
from pathlib import Path

from studio.core.errors import StudioError
from studio.systems import Registry, load_registry

PEERS = {"kokoro": "Kokoro-82M", "piper": "Piper"}


def read_choice(words: Sequence[str], checkpoints: Path | None = None) -> tuple[Registry, list[str]]:
    """A word is a systems file or the name of a system. Gives the registry, and the names."""
    files = [word for word in words if Path(word).suffix.lower() in (".yaml", ".yml", ".json")]
    if len(files) > 1:
        raise StudioError(f"{' and '.join(files)} are both systems files. Put their entries in one.")
    names = dict.fromkeys(word.lower() for word in words if word not in files)
    return load_registry(files[0] if files else None, checkpoints), list(names)


def with_peers(registry: Registry, names: Sequence[str], threads: int = 0, voices: Path | None = None) -> Registry:
    """Adds the peers among `names` that the systems file does not define. `voices` is a folder of Kokoro's."""
    entries = []
    for name, title in PEERS.items():
        if name in names and name not in registry:
            entry: dict[str, object] = {"name": name, "title": title, "system": name, "threads": threads}
            if name == "kokoro":
                entry["voice_folder"] = voices
            entries.append(entry)
    return registry.extended(entries)


def everyone(registry: Registry) -> list[str]:
    """The systems that speak English, and each peer that is not among them under some name."""
    kinds = {system.source.kind for system in registry.values()}
    peers = [peer for peer in PEERS if peer not in kinds and peer not in registry]
    return [name for name, system in registry.items() if system.speaks("en")] + peers
