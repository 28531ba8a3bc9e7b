"""The owner's own clips: found, matched with the sentences, and opened as the build will open them."""

from pathlib import Path

import numpy as np

from studio.audio import SAMPLE_RATE
from studio.audio.clips import open_clip
from studio.audio.files import Recording, read_audio
from studio.audio.loudness import loudness
from studio.core.errors import StudioError
from studio.listening.build.findings import Findings, listed
from studio.listening.design.conditions import Condition
from studio.listening.design.design import Design
from studio.listening.design.kinds import ANCHOR_HZ, MID_ANCHOR
from studio.listening.design.paths import Sources, is_audio, item_key

MIN_RATE = 8000  # Hz
MIN_SECONDS = 0.1  # the player lets this much of a clip go unheard
_SILENCE = 1e-4  # a few 16-bit steps
_ANCHOR_HEADROOM = 1.2  # a reference needs this many times an anchor's bandwidth to be told from it


def find_files(condition: Condition, sources: Sources, findings: Findings) -> dict[str, Path]:
    """The clips of a recorded condition, by their names."""
    if condition.files:
        named = [(name, sources.path(path)) for name, path in condition.files.items()]
    else:
        paths = sources.folder(condition.folder or "")
        named = [(path.stem, path) for path in paths if is_audio(path)]
        others = [path.name for path in paths if not is_audio(path)]
        if not named:
            holds = f"only {listed(others)}" if others else "nothing"
            raise StudioError(f"{condition.name} has no audio: its folder holds {holds}. Name the clips' own folder.")
        if others:
            findings.warnings.append(f"{condition.name}: not audio, so left out: {listed(others)}.")
    seen: dict[str, Path] = {}
    for name, path in named:
        first = seen.setdefault(item_key(name), path)
        if first != path:
            raise StudioError(f"{condition.name} has both {first.name} and {path.name}. Keep one of them.")
    return dict(named)


def match_files(condition: str, files: dict[str, Path], items: dict[str, str], findings: Findings) -> dict[str, Path]:
    """The clip of each item. An item with no clip is a problem, and a clip with no item gets a warning."""
    unused = {item_key(name): path for name, path in files.items()}
    matched = {}
    missing = []
    for item in items:
        if item_key(item) in unused:
            matched[item] = unused.pop(item_key(item))
        else:
            missing.append(item)
    unmatched = listed([path.name for path in unused.values()])
    if missing:
        advice = "Add them, or take them out of the other conditions"
        if unused:
            advice = f"No sentence matches its {unmatched}. To pair them, write each sentence as `file name | text`"
        findings.problems.append(f"{condition} is missing files named {listed(missing)}. {advice}.")
    elif unused:
        findings.warnings.append(f"{condition}: no sentence matches {unmatched}, so left out.")
    return matched


def measure(recording: Recording, name: str) -> float:
    """The loudness of a clip that is fit to be a stimulus. Checking and building both pass through here."""
    if recording.sample_rate < MIN_RATE:
        raise StudioError(f"{name} has a sample rate under {MIN_RATE} Hz. Export it again.")
    if recording.seconds < MIN_SECONDS:
        raise StudioError(f"{name} lasts only {recording.seconds:.2f} s, so it was probably cut. Replace it.")
    is_flat = np.ptp(recording.audio) < _SILENCE
    lufs = -np.inf if is_flat else loudness(recording.audio, recording.sample_rate)
    if not np.isfinite(lufs):
        raise StudioError(f"{name} is silent. Replace it.")
    return lufs


def inspect_files(design: Design, files: dict[str, dict[str, Path]], findings: Findings) -> list[float]:
    """Decodes every file, and gives their lengths in seconds."""
    seconds = []
    reference_rate = SAMPLE_RATE  # the lowest among its clips
    is_resynthesized = any(condition.resynthesize for condition in design.conditions)
    for condition, paths in files.items():
        is_reference = design.reference is not None and condition == design.reference.name
        for item, path in paths.items():
            with findings.collecting():
                name = f"{condition}/{path.name}"
                recording = read_audio(path, design.test.max_seconds, name)
                measure(recording, name)
                findings.note_if_identical(condition, item, recording.audio)
                seconds.append(recording.seconds)
                if is_reference:
                    reference_rate = min(reference_rate, recording.sample_rate)
                if is_reference and is_resynthesized:
                    open_clip(recording, name)  # raises if the vocoder would refuse it
    if design.test.anchored and reference_rate / 2 < _ANCHOR_HEADROOM * ANCHOR_HZ[MID_ANCHOR]:
        findings.warnings.append(
            f"At {reference_rate} Hz the reference sounds much like its 7 kHz anchor. If you can, use a higher rate."
        )
    return seconds
