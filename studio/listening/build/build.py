"""Renders a plan's stimuli once, levels them, and stores them with their provenance."""

import io
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import soundfile

from studio.audio import SAMPLE_RATE
from studio.audio.files import Recording
from studio.audio.loudness import amplify, common_level, peak_db
from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.core.progress import OnProgress, Progress, ignore
from studio.listening.build.filters import degrade, low_pass
from studio.listening.build.findings import Findings
from studio.listening.build.plan import Plan
from studio.listening.build.rendering import Engine, Rendered, StimulusRenderer
from studio.listening.design.conditions import Condition
from studio.listening.design.kinds import ANCHOR_HZ
from studio.listening.design.schedule import degraded_sources
from studio.listening.design.translations import translation
from studio.listening.design.trials import DEGRADED, PROMPTS, Stimulus
from studio.listening.json_files import Record, names_in, require_lasting, write_record
from studio.listening.study import FORMAT, IDENTITY, MANIFEST, STIMULI, StoredStimulus, Study, StudyManifest

# An amplitude above what the player trims as padding, so that the server never expects more listening than is played.
_AUDIBLE = 1e-3
_RENDERING_SHARE = 0.9  # of the progress bar
_BUILDING = ".building"  # marks a folder until its manifest is written
_ABANDONED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class _Measured:
    """What is kept in memory of a clip whose samples wait in a scratch file."""

    stimulus: Stimulus
    origin: Record
    sample_rate: int
    lufs: float
    peak_db: float


def build_study(plan: Plan, root: Path, studio: Engine | None = None, progress: OnProgress = ignore) -> Study:
    """Makes an open study in a new folder under `root`. A study of recordings alone needs no `studio`."""
    require_lasting(root)
    _clear_abandoned(root)
    identity = secrets.token_hex(6)
    findings = Findings()
    design = plan.design
    folder = root / identity
    try:
        write_file(folder / _BUILDING, "")
        renderer = StimulusRenderer(plan, studio, findings, progress)
        # There are two passes, since the common rate and level are known only when every clip has been seen.
        with tempfile.TemporaryFile() as scratch:  # it has no name, so a kill leaves nothing of it
            clips = _set_aside(_render(plan, renderer, progress), scratch)
            rate = max(clip.sample_rate for clip in clips)  # a clip's own rate would give away its condition
            lufs = common_level((clip.lufs, clip.peak_db) for clip in clips)
            stimuli = _store(clips, scratch, folder, rate=rate, lufs=lufs, progress=progress)
        manifest = StudyManifest(
            id=identity,
            secret=secrets.token_hex(32),
            created=time.time(),
            design=design,
            items=plan.items,
            blocks=plan.size.blocks,
            minutes=plan.size.minutes,
            sample_rate=rate,
            lufs=lufs,
            stimuli=stimuli,
            texts=translation(design.language).texts_for(design.kind),
            notes=findings.warnings_or_raise(),
            shared_code=True,
            own_attention_code=True,
        )
        write_record(folder / MANIFEST, manifest.model_dump(mode="json"), FORMAT)  # last: it makes the folder a study
        (folder / _BUILDING).unlink()
    except OSError as error:
        raise StudioError(f"The study cannot be written to {root} ({error}). Check the free space.") from error
    finally:
        if not (folder / MANIFEST).exists():
            shutil.rmtree(folder, ignore_errors=True)
    return Study(folder)


def _clear_abandoned(root: Path) -> None:
    """A build that was killed leaves stimuli, which may be people's recordings, in a folder that nothing lists."""
    for folder in (root / name for name in names_in(root, IDENTITY)):
        with suppress(OSError):
            idle = time.time() - (folder / _BUILDING).stat().st_mtime
            if idle > _ABANDONED_SECONDS and not (folder / MANIFEST).exists():
                shutil.rmtree(folder)


def _render(plan: Plan, renderer: StimulusRenderer, progress: OnProgress) -> Iterator[tuple[Stimulus, Rendered]]:
    design = plan.design
    to_degrade = degraded_sources(design, list(plan.items))
    wanted = [(condition, item) for condition in design.conditions for item in plan.items]
    for done, (condition, item) in enumerate(wanted):
        progress(Progress(_RENDERING_SHARE * done / len(wanted), f"{condition.name}: {item}"))
        stimulus = Stimulus(design.label(condition), item)
        rendered = renderer.clip(condition, item)
        yield stimulus, rendered
        if condition.reference and design.test.anchored:
            for name in ANCHOR_HZ:
                yield Stimulus(name, item), _anchor(name, rendered.recording, condition, item)
        if stimulus in to_degrade:
            yield Stimulus(DEGRADED, item), _degraded(rendered.recording, condition, item)
    for name in plan.prompts:
        yield Stimulus(PROMPTS, name), renderer.prompt(name)


def _anchor(name: str, reference: Recording, condition: Condition, item: str) -> Rendered:
    rate = max(reference.sample_rate, SAMPLE_RATE)
    cutoff = ANCHOR_HZ[name]
    anchor = Recording(low_pass(reference.at(rate), rate, cutoff), rate)
    return Rendered.of(anchor, f"{name} of {item}", {"from": condition.name, "low_pass_hz": cutoff})


def _degraded(clean: Recording, condition: Condition, item: str) -> Rendered:
    degraded = Recording(degrade(clean.audio, clean.sample_rate), clean.sample_rate)
    return Rendered.of(degraded, f"The spoilt copy of {item}", {"from": condition.name})


def _set_aside(clips: Iterator[tuple[Stimulus, Rendered]], scratch: IO[bytes]) -> list[_Measured]:
    """Writes each clip's samples to `scratch`, so that only one clip is in memory at a time."""
    measured = []
    for stimulus, rendered in clips:
        recording = rendered.recording
        np.save(scratch, recording.audio)
        peak = peak_db(recording.audio)
        measured.append(_Measured(stimulus, rendered.origin, recording.sample_rate, rendered.lufs, peak))
    return measured


def _store(
    clips: list[_Measured], scratch: IO[bytes], folder: Path, *, rate: int, lufs: float, progress: OnProgress
) -> list[StoredStimulus]:
    """Reads the clips back from `scratch`, brings them to one rate and loudness, and writes them as FLAC."""
    stimuli = []
    scratch.seek(0)
    for number, clip in enumerate(clips):
        progress(Progress(_RENDERING_SHARE + (1 - _RENDERING_SHARE) * number / len(clips), "Levelling and storing"))
        gain_db = lufs - clip.lufs
        audio = amplify(Recording(np.load(scratch), clip.sample_rate).at(rate), gain_db)
        flac = io.BytesIO()
        soundfile.write(flac, audio, rate, "PCM_24", format="FLAC")
        path = write_file(folder / STIMULI / f"{number:05}.flac", flac.getbuffer())
        last_audible = np.flatnonzero(np.abs(audio) > _AUDIBLE).max(initial=0)
        levelling = {"sample_rate": clip.sample_rate, "lufs": round(clip.lufs, 2), "gain_db": round(gain_db, 2)}
        stimuli.append(
            StoredStimulus(
                condition=clip.stimulus.condition,
                item=clip.stimulus.item,
                file=path.name,
                frames=len(audio),
                audible_seconds=last_audible / rate,
                origin=clip.origin | levelling,
            )
        )
    return stimuli
