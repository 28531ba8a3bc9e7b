"""Changing one to three words inside real recordings."""

import random
from statistics import median

from studio.evaluation.harness import Harness, mean, timed, with_progress
from studio.evaluation.inputs import recordings
from studio.evaluation.reports.intervals import share_columns
from studio.evaluation.reports.scoreboard import Row, Table
from studio.systems.declarations import EDITOR

PHRASES = (
    "yellow", "the garden", "a little later", "never", "my brother", "in the morning", "window", "very slowly",
    "across the river", "people", "old friends", "with great care", "suddenly", "at home", "the other day",
)  # fmt: skip


def change(transcript: str, number: int) -> tuple[str, str]:
    """The transcript with a phrase put in at a seeded place, and that phrase. One edit in four only inserts."""
    words = transcript.split()
    in_turn = PHRASES[number % len(PHRASES) :] + PHRASES
    unused = [phrase for phrase in in_turn if phrase not in transcript.lower()]
    phrase = unused[0] if unused else in_turn[0]
    removed = 0 if number % 4 == 3 else len(phrase.split())
    start = random.Random(number).randint(1, max(1, len(words) - removed - 1))
    return " ".join([*words[:start], phrase, *words[start + removed :]]), phrase


def measure(harness: Harness) -> list[Table]:
    studio = harness.studio
    judges = harness.judges
    originals = recordings(harness.undegraded_clips())
    texts = []
    phrases = []
    takes = []
    seconds = []
    studio.warm([EDITOR])
    harness.record_weights(EDITOR)
    for number, original in enumerate(with_progress(originals, "Editing")):
        transcript = studio.transcribe(original)
        text, phrase = change(transcript, number)
        take, time = timed(studio.edit, original, text, transcript=transcript)
        texts.append(text)
        phrases.append(judges.normalize(phrase))
        takes.append(take)
        seconds.append(time)
    heard = judges.transcribe(takes)
    found = [f" {phrase} " in f" {judges.normalize(text)} " for phrase, text in zip(phrases, heard, strict=True)]
    row: Row = {
        "Edits": len(takes),
        **share_columns("New words recognised %", found),
        "WER %": round(100 * judges.align(texts, heard).wer, 1),
        "Predicted MOS": mean(judges.mos(takes)),
        "The originals'": mean(judges.mos(originals)),
        "Median s": round(median(seconds), 2),
        "Slowest s": round(max(seconds), 2),
    }
    return [Table("One to three words", [row], "An edit counts only if all its new words are heard, in order.")]
