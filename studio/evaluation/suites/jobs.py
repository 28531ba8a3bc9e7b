"""How long the studio's other jobs take, alone and beside busy programs."""

import itertools
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from statistics import median

from studio.audio.take import Take
from studio.evaluation.harness import PLAIN_STYLE, WARM_UP, Harness, timed, with_progress
from studio.evaluation.inputs import joined
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.timing import real_time_factor
from studio.systems.declarations import DECLARATIONS

REPEATS = 5
CLIP_SECONDS = 5.67  # the least. Three such clips come to about 20 s
_BUSY_SENTENCES = 16


def sample_clips(harness: Harness, count: int = 3) -> list[Take]:
    """Clips of speech. The studio makes them, so that a benchmark needs no recordings."""
    clips = []
    sentences = itertools.cycle(harness.all_sentences)
    for _ in range(count):
        take = harness.studio.speak(next(sentences), voice="george")
        while take.seconds < CLIP_SECONDS:
            take = harness.studio.speak(f"{take.text} {next(sentences)}", voice="george")
        clips.append(take)
    return clips


def measure(harness: Harness) -> list[Table]:
    studio = harness.studio
    clips = sample_clips(harness)
    jobs = _speaking_jobs(harness) | _jobs_on_recordings(harness, clips)
    repeats = min(harness.limit or REPEATS, REPEATS)
    studio.speak(WARM_UP)
    rows: list[Row] = []
    for name, job in with_progress(list(jobs.items()), "Jobs"):
        first = _seconds(job)
        warm = median(_seconds(job) for _ in range(repeats))
        rows.append({"Job": name, "Warm s": round(warm, 3), "First call s": round(first, 2)})
    reports = studio.examine(clips)
    studio.forget_voices()
    _, fitting = timed(studio.adapt, reports)
    rows.append({"Job": f"Fine-tuning on {joined(clips).seconds:.0f} s, once transcribed", "Warm s": round(fitting, 1)})
    for name in DECLARATIONS:
        harness.record_weights(name)
    return [Table("Through the Python interface", rows, "A first call includes loading whatever the job adds.")]


def _seconds(job: Callable[[], object]) -> float:
    _, seconds = timed(job)
    return seconds


def _speaking_jobs(harness: Harness) -> dict[str, Callable[[], object]]:
    """Each call has a new text or description, so that no cache answers it."""
    studio = harness.studio
    texts = (f"The {n} small boats came home before the storm broke." for n in itertools.count(2))
    styles = (f"Speak softly, as if to {n} people." for n in itertools.count(2))
    papers = list(DECLARATIONS)
    return {
        "Compare, ten words, all systems": lambda: studio.compare(next(texts), style=PLAIN_STYLE, models=papers),
        "PL-TTS, ten words": lambda: studio.speak(next(texts), "pl-tts", style=PLAIN_STYLE),
        "PL-TTS, ten words, a new description": lambda: studio.speak(next(texts), "pl-tts", style=next(styles)),
        "Prosody plan, ten words": lambda: studio.prosody(next(texts)),
    }


def _jobs_on_recordings(harness: Harness, clips: Sequence[Take]) -> dict[str, Callable[[], object]]:
    studio = harness.studio
    clip = clips[0]
    whole = joined(clips)
    words = clip.text.split()
    changed = " ".join([*words[:2], "yellow", "window", *words[4:]])
    return {
        f"Transcribe {clip.seconds:.0f} s": lambda: studio.transcribe(clip),
        f"Edit two words in {clip.seconds:.0f} s": lambda: studio.edit(clip, changed, transcript=clip.text),
        f"Resynthesize {whole.seconds:.0f} s from SSL features": lambda: studio.resynthesize(whole, "ssl"),
        f"Resynthesize {whole.seconds:.0f} s from mels": lambda: studio.resynthesize(whole, "mel"),
        f"Zero-shot voice from {whole.seconds:.0f} s, with transcription": lambda: studio.adapt(clips, steps=0),
    }


def measure_beside_others(harness: Harness) -> list[Table]:
    studio = harness.studio
    texts = harness.all_sentences[:_BUSY_SENTENCES]
    reports = studio.examine(sample_clips(harness))
    studio.adapt(reports, steps=1)  # loads what fine-tuning needs
    rows: list[Row] = []
    with ExitStack() as started:
        for count in (1, 2):
            process = started.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            started.callback(process.kill)
            studio.forget_voices()
            takes, seconds = zip(*(timed(studio.speak, text) for text in texts), strict=True)
            _, fitting = timed(studio.adapt, reports)
            rows.append(
                {
                    "Busy processes": count,
                    "Stable-TTS's RTF": real_time_factor(takes, seconds),
                    "Fine-tuning s": round(fitting, 1),
                }
            )
    return [Table("Each process keeps one core busy", rows, "The clips are those of the other jobs.")]
