"""How fast warm systems speak, from text to waveform."""

import itertools
import time
from collections.abc import Sequence
from statistics import median

from studio.evaluation.harness import Harness, SystemUnderTest, with_progress
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.jobs import sample_clips
from studio.evaluation.timing import speak_in_rounds
from studio.text import MAX_CHARACTERS

_SENTENCES = 48
_CLONER = "stable-tts"
# The parts of model-written Japanese sentences.
_SUBJECTS = ("妹", "先生", "隣の人", "店の主人", "若い医者", "祖父")
_PREDICATES = (
    "毎朝早く駅まで歩いて行きます",
    "図書館で古い地図を見つけました",
    "週末に庭の花へ水をやります",
    "窓を開けて海を眺めていました",
)


def measure_sentences(harness: Harness) -> list[Table]:
    short = harness.all_sentences[: harness.limit or _SENTENCES]
    doubled = [_as_one(first, second) for first, second in zip(short[::2], short[1::2], strict=False)]
    variants = []
    if _CLONER in harness.systems:
        variants.append(_in_a_cloned_voice(harness, _CLONER))
    for name in harness.paper_systems:
        if harness.studio.systems[name].speaks("ja"):
            variants.append(_in_japanese(harness, name))
    systems = harness.warmed_systems()
    tables = [_speeds(harness, "One sentence", systems + variants, short)]
    if doubled:
        tables.append(_speeds(harness, "Two sentences joined into one", systems, doubled))
    return tables


def _as_one(first: str, second: str) -> str:
    return f"{first.rstrip('.!?')}, and {second[0].lower()}{second[1:]}"


def _in_a_cloned_voice(harness: Harness, name: str) -> SystemUnderTest:
    """A fine-tuned voice is as fast after one step as after all of them."""
    (clip,) = sample_clips(harness, count=1)
    voice = harness.studio.adapt([clip], [clip.text], steps=1)
    title = f"{harness.title(name)}, in a cloned voice"
    return SystemUnderTest(title, speak=lambda text, _: harness.studio.speak(text, name, voice))


def _in_japanese(harness: Harness, name: str) -> SystemUnderTest:
    """It says sentences of its own, in place of those that it is given."""
    sentences = itertools.cycle(f"{subject}は{predicate}。" for predicate in _PREDICATES for subject in _SUBJECTS)
    title = f"{harness.title(name)}, in Japanese"
    return SystemUnderTest(title, speak=lambda *_: harness.studio.speak(next(sentences), name))


def _speeds(harness: Harness, title: str, systems: Sequence[SystemUnderTest], texts: Sequence[str]) -> Table:
    results = speak_in_rounds(harness, systems, texts)
    peers = [result for result in results if result.system.is_peer]
    rows = []
    for result in results:
        name = result.system.title
        if result.system.is_peer and harness.studio.device.type != "cpu":
            name += " (CPU)"
        row: Row = {"System": name, "RTF": result.real_time_factor}
        for peer in peers:
            row[f"Over {peer.system.title}'s"] = round(result.real_time_factor / peer.real_time_factor, 2)
        row["Median ms"] = round(1000 * median(result.seconds), 1)
        row["Slowest ms"] = round(1000 * max(result.seconds), 1)
        row["Median audio s"] = round(median(take.seconds for take in result.takes), 1)
        rows.append(row)
    return Table(title, rows, f"{len(texts)} texts.")


def measure_long_text(harness: Harness) -> list[Table]:
    text = _long_text(harness)
    streaming = [name for name in harness.systems if harness.studio.systems[name].source.declaration]
    rows: list[Row] = []
    for name in with_progress(streaming, "Long text"):
        system = harness.warmed(name)
        arrivals = []
        audio_seconds = 0.0
        start = time.perf_counter()
        for take in harness.studio.stream(text, name, style=system.style):
            arrivals.append(time.perf_counter() - start)
            audio_seconds += take.seconds
        rows.append(
            {
                "System": system.title,
                "First sound s": round(arrivals[0], 2),
                "RTF": round(arrivals[-1] / audio_seconds, 4),
                "Audio s": round(audio_seconds),
            }
        )
    return [Table(f"{len(text):,} characters, streamed", rows)]


def _long_text(harness: Harness) -> str:
    """The sentences over and over, up to the limit of characters, or `limit` of them."""
    text = ""
    for sentence in itertools.islice(itertools.cycle(harness.all_sentences), harness.limit):
        if len(text) + len(sentence) > MAX_CHARACTERS:
            break
        text += sentence + " "
    return text.strip()
