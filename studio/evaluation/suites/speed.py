"""Warm timings, from text to waveform."""

import itertools
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from statistics import median

import numpy as np

from studio.audio import SAMPLE_RATE
from studio.audio.files import Recording
from studio.audio.take import Take
from studio.evaluation.harness import PLAIN_STYLE, WARM_UP, Harness, Speak, steps, timed
from studio.evaluation.lineup import PEERS
from studio.evaluation.reports.scoreboard import Row, Table
from studio.systems import OutsideSource
from studio.text import MAX_CHARACTERS

ROUND = 4  # sentences
REPEATS = 5
CLIPS_SECONDS = 20
CLONED = "Stable-TTS, in a cloned voice"
JAPANESE = "GST-BERT-TTS, in Japanese"
_SUBJECTS = ("妹", "先生", "隣の人", "店の主人", "若い医者", "祖父")
_DEEDS = (
    "毎朝早く駅まで歩いて行きます",
    "図書館で古い地図を見つけました",
    "週末に庭の花へ水をやります",
    "窓を開けて海を眺めていました",
)

Spoken = tuple[list[Take], list[float]]  # takes, and the seconds that each took


def speak_in_rounds(harness: Harness, texts: Sequence[str], more: Mapping[str, Speak] = {}) -> dict[str, Spoken]:
    """The systems and any `more` take turns, so that a slow spell of the machine falls on all of them."""
    systems = {}
    for system in harness.systems:
        with harness.sparing_others(system):
            systems[system] = harness.warm_system(system)
    systems |= more
    spoken: dict[str, Spoken] = {system: ([], []) for system in systems}
    for start in steps(range(0, len(texts), ROUND), "Speaking"):
        for system in [system for system in systems if len(spoken[system][0]) == start]:
            with harness.sparing_others(system):
                systems[system]("Next.", 0)  # untimed, while the last system's idle threads stop spinning
                for place, text in enumerate(texts[start : start + ROUND], start):
                    take, seconds = timed(systems[system], text, place)
                    spoken[system][0].append(take)
                    spoken[system][1].append(seconds)
    return {system: result for system, result in spoken.items() if len(result[0]) == len(texts)}


def real_time_factor(sounds: Sequence[Recording | Take], seconds: Sequence[float]) -> float:
    return round(sum(seconds) / sum(sound.seconds for sound in sounds), 4)


def measure_sentences(harness: Harness) -> list[Table]:
    short = harness.all_sentences[: harness.limit or 48]
    doubled = [f"{a.rstrip('.!?')}, and {b[0].lower()}{b[1:]}" for a, b in zip(short[::2], short[1::2], strict=False)]
    sets = {"One sentence": short, "Two sentences joined into one": doubled}
    return [
        Table(title, _speeds(harness, texts, _other_voices(harness) if texts is short else {}), f"{len(texts)} texts.")
        for title, texts in sets.items()
        if texts
    ]


def _other_voices(harness: Harness) -> dict[str, Speak]:
    """A fine-tuned voice is as fast after one step as after all. Japanese has model-written sentences of its own."""
    studio = harness.studio
    more = dict[str, Speak]()
    if "stable-tts" in harness.systems:
        clips = sample_clips(harness)[:1]
        voice = studio.adapt(clips, [clip.text for clip in clips], steps=1)
        more[CLONED] = lambda text, _: studio.speak(text, "stable-tts", voice)
    if "gst-bert-tts" in harness.systems and studio.systems["gst-bert-tts"].speaks("ja"):
        lines = itertools.cycle(f"{who}は{what}。" for what in _DEEDS for who in _SUBJECTS)
        more[JAPANESE] = lambda *_: studio.speak(next(lines), "gst-bert-tts")
    return more


def _speeds(harness: Harness, texts: Sequence[str], more: Mapping[str, Speak]) -> list[Row]:
    spoken = speak_in_rounds(harness, texts, more)
    factors = {system: real_time_factor(*result) for system, result in spoken.items()}
    peers = [system for system in spoken if system not in more and harness.studio.systems[system].source.kind in PEERS]
    rows = []
    for system, (sounds, seconds) in spoken.items():
        on_cpu = " (CPU)" if system in peers and harness.studio.device.type != "cpu" else ""
        row: Row = {"System": system if system in more else harness.title(system) + on_cpu, "RTF": factors[system]}
        row |= {f"Over {harness.title(peer)}'s": round(factors[system] / factors[peer], 2) for peer in peers}
        row |= {"Median ms": round(1000 * median(seconds), 1), "Slowest ms": round(1000 * max(seconds), 1)}
        rows.append(row | {"Median audio s": round(median(sound.seconds for sound in sounds), 1)})
    return rows


def measure_long_text(harness: Harness) -> list[Table]:
    """The sentences over and over, up to the limit of characters, or `limit` of them."""
    text = ""
    for sentence in itertools.islice(itertools.cycle(harness.all_sentences), harness.limit):
        if len(text) + len(sentence) > MAX_CHARACTERS:
            break
        text += sentence + " "
    rows: list[Row] = []
    ours = [name for name in harness.systems if not isinstance(harness.studio.systems[name].source, OutsideSource)]
    for system in steps(ours, "Long text"):
        harness.warm_system(system)
        start = time.perf_counter()
        stream = harness.studio.stream(text.strip(), system, style=harness.style_of(system))
        arrivals, lengths = zip(*((time.perf_counter() - start, take.seconds) for take in stream), strict=True)
        rows.append(
            {
                "System": harness.title(system),
                "First sound s": round(arrivals[0], 2),
                "RTF": round(arrivals[-1] / sum(lengths), 4),
                "Audio s": round(sum(lengths)),
            }
        )
    return [Table(f"{len(text.strip()):,} characters, streamed", rows)]


def sample_clips(harness: Harness) -> list[Take]:
    """Three clips of speech, about 20 s in all. The studio makes them, so that a benchmark needs no recordings."""
    clips: list[Take] = []
    sentences = itertools.cycle(harness.all_sentences)
    for _ in range(3):
        text = next(sentences)
        while (take := harness.studio.speak(text, voice="george")).seconds < CLIPS_SECONDS / 3 - 1:
            text += " " + next(sentences)
        clips.append(take)
    return clips


def joined(clips: Sequence[Recording | Take]) -> Recording:
    return Recording(np.concatenate([Recording(clip.audio, clip.sample_rate).at() for clip in clips]), SAMPLE_RATE)


def measure_jobs(harness: Harness) -> list[Table]:
    studio = harness.studio
    clips = sample_clips(harness)
    clip = clips[0]
    whole = joined(clips)
    papers = [name for name, system in studio.systems.items() if system.built_in]
    words = clip.text.split()
    changed = " ".join([*words[:2], "yellow", "window", *words[4:]])
    ten_words = (f"The {n} small boats came home before the storm broke." for n in itertools.count(2))
    descriptions = (f"Speak softly, as if to {n} people." for n in itertools.count(2))
    quick: dict[str, Callable[[], object]] = {
        "Compare, ten words, all systems": lambda: studio.compare(next(ten_words), style=PLAIN_STYLE, models=papers),
        "PL-TTS, ten words": lambda: studio.speak(next(ten_words), "pl-tts", style=PLAIN_STYLE),
        "PL-TTS, ten words, a new description": lambda: studio.speak(
            next(ten_words), "pl-tts", style=next(descriptions)
        ),
        "Prosody plan, ten words": lambda: studio.prosody(next(ten_words)),
        f"Transcribe {clip.seconds:.0f} s": lambda: studio.transcribe(clip),
        f"Edit two words in {clip.seconds:.0f} s": lambda: studio.edit(clip, changed, transcript=clip.text),
        f"Resynthesize {whole.seconds:.0f} s from SSL features": lambda: studio.resynthesize(whole, "ssl"),
        f"Resynthesize {whole.seconds:.0f} s from mels": lambda: studio.resynthesize(whole, "mel"),
        f"Zero-shot voice from {whole.seconds:.0f} s, with transcription": lambda: studio.adapt(clips, steps=0),
    }
    studio.speak(WARM_UP)
    rows: list[Row] = []
    for name in steps(list(quick), "Jobs"):
        first, *later = (timed(quick[name])[1] for _ in range(1 + min(harness.limit or REPEATS, REPEATS)))
        rows.append({"Job": name, "Warm s": round(median(later), 3), "First call s": round(first, 2)})
    reports = studio.examine(clips)
    studio.forget_voices()
    fitting = timed(studio.adapt, reports)[1]
    rows.append({"Job": f"Fine-tuning on {whole.seconds:.0f} s, once transcribed", "Warm s": round(fitting, 1)})
    return [Table("Through the Python interface", rows, "A first call includes loading whatever the job adds.")]


def measure_beside_others(harness: Harness) -> list[Table]:
    studio = harness.studio
    texts = harness.all_sentences[: 4 * ROUND]
    reports = studio.examine(sample_clips(harness))
    adapt = partial(studio.adapt, reports)
    rows = list[Row]()
    adapt(steps=1)
    with ExitStack() as started:
        for count in (1, 2):
            process = started.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            started.callback(process.kill)
            studio.forget_voices()
            takes, seconds = zip(*(timed(studio.speak, text) for text in texts), strict=True)
            row: Row = {"Busy processes": count, "Stable-TTS's RTF": real_time_factor(takes, seconds)}
            rows.append(row | {"Fine-tuning s": round(timed(adapt)[1], 1)})
    return [Table("Each process keeps one core busy", rows, "The clips are those of the other jobs.")]
