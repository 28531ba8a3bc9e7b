"""The owner's own clips: found, matched with the sentences, and opened as the build will open them."""

from pathlib import Path

import numpy as np

from studio.audio import SAMPLE_RATE
from studio.audio.clips import open_clip
from studio.audio.files import Recording, read_audio
from studio.audio.loudness import loudness
from studio.core.errors import StudioError
from studio.listening.design.conditions import Condition
from studio.listening.design.design import Design
from studio.listening.build.problems import Findings, some
from studio.listening.design.kinds import ANCHOR_HZ, MID_ANCHOR
from studio.listening.design.paths import Sources, is_audio, item_key

MIN_RATE = 8000  # Hz
MIN_SECONDS = 0.1  # the player lets this much of a clip go unheard
_SILENCE = 1e-4  # a few 16-bit steps
_SLOPPY_BYTES = 64  # by which some programs miscount a WAV's length
_UNKNOWN_BYTES = 2**30  # a WAV that was written to a pipe claims more than this


def find_files(condition: Condition, sources: Sources, findings: Findings) -> dict[str, Path]:
    if condition.files:
        named = [(name, sources.path(path)) for name, path in condition.files.items()]
    else:
        paths = sources.folder(condition.folder or "")
        named = [(path.stem, path) for path in paths if is_audio(path)]
        others = [path.name for path in paths if not is_audio(path)]
        if not named:
            holds = f"only {some(others)}" if others else "nothing"
            raise StudioError(f"{condition.name} has no audio: its folder holds {holds}. Name the clips' own folder.")
        if others:
            findings.warnings.append(f"{condition.name}: not audio, so left out: {some(others)}.")
    seen: dict[str, Path] = {}
    for name, path in named:
        if (twin := seen.setdefault(item_key(name), path)) != path:
            raise StudioError(f"{condition.name} has both {twin.name} and {path.name}. Keep one of them.")
    return dict(named)


def match_files(condition: str, files: dict[str, Path], items: dict[str, str], findings: Findings) -> dict[str, Path]:
    unused = {item_key(name): path for name, path in files.items()}
    matched = {item: unused.pop(item_key(item)) for item in items if item_key(item) in unused}
    unmatched = some([path.name for path in unused.values()])
    if missing := [item for item in items if item not in matched]:
        mend = "Add them, or take them out of the other conditions"
        if unused:
            mend = f"No sentence matches its {unmatched}. To pair them, write each sentence as `file name | text`"
        findings.problems.append(f"{condition} is missing files named {some(missing)}. {mend}.")
    elif unused:
        findings.warnings.append(f"{condition}: no sentence matches {unmatched}, so left out.")
    return matched


def measure(recording: Recording, name: str) -> float:
    """The loudness of a clip that is fit to be a stimulus. Checking and building both pass through here."""
    if recording.sample_rate < MIN_RATE:
        raise StudioError(f"{name} has a sample rate under {MIN_RATE} Hz. Export it again.")
    if recording.seconds < MIN_SECONDS:
        raise StudioError(f"{name} lasts only {recording.seconds:.2f} s, so it was probably cut. Replace it.")
    if np.ptp(recording.audio) < _SILENCE or not np.isfinite(lufs := loudness(recording.audio, recording.sample_rate)):
        raise StudioError(f"{name} is silent. Replace it.")
    return lufs


def read_clip(path: Path, name: str, design: Design) -> Recording:
    """A decoder plays what there is of a WAV that was cut, and listeners would rate half a sentence."""
    recording = read_audio(path, design.test.max_seconds, name)
    with open(path, "rb") as file:
        kind = file.read(4)
        declared = int.from_bytes(file.read(4), "little")
    if kind == b"RIFF" and path.stat().st_size + _SLOPPY_BYTES < declared < _UNKNOWN_BYTES:
        raise StudioError(f"{name} was cut: it is shorter than its header says. Copy it again.")
    return recording


def inspect_files(design: Design, files: dict[str, dict[str, Path]], findings: Findings) -> list[float]:
    """Decodes every file, and gives their lengths."""
    seconds = []
    lowest_rate = SAMPLE_RATE
    rebuilt = any(condition.resynthesize for condition in design.conditions)
    for condition, paths in files.items():
        for item, path in paths.items():
            with findings.collecting():
                name = f"{condition}/{path.name}"
                measure(recording := read_clip(path, name, design), name)
                findings.hear(condition, item, recording.audio)
                seconds.append(recording.seconds)
                if design.reference and condition == design.reference.name:
                    lowest_rate = min(lowest_rate, recording.sample_rate)
                    if rebuilt:
                        open_clip(recording, name)
    if design.test.anchored and lowest_rate / 2 < 1.2 * ANCHOR_HZ[MID_ANCHOR]:
        findings.warnings.append(
            f"At {lowest_rate} Hz the reference sounds much like its 7 kHz anchor. If you can, use a higher rate."
        )
    return seconds
