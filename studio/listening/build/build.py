"""Renders a plan's stimuli once, levels them, and stores them with their provenance."""

import io
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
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
from studio.listening.json_files import names_in, require_lasting, write_record
from studio.listening.build.filters import degrade, low_pass
from studio.listening.build.problems import Findings
from studio.listening.design.kinds import ANCHOR_HZ
from studio.listening.build.plan import Plan
from studio.listening.build.rendering import Engine, Rendered, Renderer
from studio.listening.design.schedule import degraded_sources
from studio.listening.study import FORMAT, IDENTITY, MANIFEST, STIMULI, Manifest, StoredStimulus, Study
from studio.listening.design.trials import DEGRADED, PROMPTS, Stimulus
from studio.listening.design.translations import wording

_AUDIBLE = 1e-3  # above what the player trims as padding, so that the server never asks for more than it plays
_BUILDING = ".building"  # marks a folder until its manifest is written
_ABANDONED_SECONDS = 24 * 3600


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
        rendered = _render(plan, Renderer(plan, studio, findings, progress), progress)
        with tempfile.TemporaryFile() as scratch:  # it has no name, so a kill leaves nothing of it
            stimuli, rate, lufs = _store(rendered, scratch, folder, progress)
        manifest = Manifest(
            id=identity,
            secret=secrets.token_hex(32),
            created=time.time(),
            design=design,
            items=plan.items,
            blocks=plan.blocks,
            minutes=plan.minutes,
            sample_rate=rate,
            lufs=lufs,
            stimuli=stimuli,
            texts=wording(design.language).of(design.kind),
            notes=findings.settle(),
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


def _render(plan: Plan, renderer: Renderer, progress: OnProgress) -> Iterator[tuple[Stimulus, Rendered]]:
    design = plan.design
    spoilt = degraded_sources(design, list(plan.items))
    wanted = [(condition, item) for condition in design.conditions for item in plan.items]
    for done, (condition, item) in enumerate(wanted):
        progress(Progress(0.9 * done / len(wanted), f"{condition.name}: {item}"))
        stimulus = Stimulus(design.label(condition), item)
        rendered = renderer.clip(condition, item)
        yield stimulus, rendered
        recording = rendered.recording
        origin = {"from": condition.name}
        if condition.reference and design.test.anchored:
            rate = max(recording.sample_rate, SAMPLE_RATE)
            for name, cutoff in ANCHOR_HZ.items():
                anchor = Recording(low_pass(recording.at(rate), rate, cutoff), rate)
                yield Stimulus(name, item), Rendered.of(anchor, f"{name} of {item}", origin | {"low_pass_hz": cutoff})
        if stimulus in spoilt:
            bad = Recording(degrade(recording.audio, recording.sample_rate), recording.sample_rate)
            yield Stimulus(DEGRADED, item), Rendered.of(bad, f"The spoilt copy of {item}", origin)
    for name in plan.prompts:
        yield Stimulus(PROMPTS, name), renderer.prompt(name)


def _store(
    rendered: Iterator[tuple[Stimulus, Rendered]], scratch: IO[bytes], folder: Path, progress: OnProgress
) -> tuple[list[StoredStimulus], int, float]:
    """Two passes, since the common rate and level are known only when every clip has been seen."""
    measured = []
    for stimulus, each in rendered:
        np.save(scratch, each.recording.audio)
        measured.append((stimulus, each.origin, each.recording.sample_rate, each.lufs, peak_db(each.recording.audio)))
    # One rate for all, the highest: a clip's own rate would name its condition.
    rate = max(own_rate for _, _, own_rate, _, _ in measured)
    target = common_level((lufs, peak) for *_, lufs, peak in measured)
    stimuli = []
    scratch.seek(0)
    for number, (stimulus, origin, own_rate, lufs, _) in enumerate(measured):
        progress(Progress(0.9 + 0.1 * number / len(measured), "Levelling and storing"))
        audio = amplify(Recording(np.load(scratch), own_rate).at(rate), target - lufs)
        flac = io.BytesIO()
        soundfile.write(flac, audio, rate, "PCM_24", format="FLAC")
        stimuli.append(
            StoredStimulus(
                condition=stimulus.condition,
                item=stimulus.item,
                file=write_file(folder / STIMULI / f"{number:05}.flac", flac.getbuffer()).name,
                frames=len(audio),
                audible_seconds=np.flatnonzero(np.abs(audio) > _AUDIBLE).max(initial=0) / rate,
                origin=origin | {"sample_rate": own_rate, "lufs": round(lufs, 2), "gain_db": round(target - lufs, 2)},
            )
        )
    return stimuli, rate, target
