"""What a list of short statements hides: single words, questions and long paragraphs. The texts are model-written."""

import math
import re
from importlib.resources import files

import numpy as np

from studio.evaluation.harness import Harness, Speak, mean, percent, with_progress
from studio.evaluation.judges.acoustics import ends_abruptly, final_pitch, pauses
from studio.evaluation.reports.scoreboard import Row, Table

WORDS = (
    "Yes.", "No.", "Hello.", "Stop.", "Thanks.", "Goodbye.", "Tomorrow.", "Perfect.", "Water.", "Welcome.", "Sorry.",
    "Exactly.", "Help.", "Never.", "Yellow.", "Please.", "Wonderful.", "Ready.", "Maybe.", "Listen.", "Coffee.",
    "Good.", "Absolutely.", "Monday.",
)  # fmt: skip
# Each is said with a question mark and with a full stop.
QUESTIONS = (
    "You are coming home", "Is the door still open", "She sold the piano", "Did they call you", "It was raining",
    "Can we leave in the morning", "He knows my name", "Are you feeling well", "They moved to London",
    "Have you seen the garden", "The train has gone", "Will it be ready on Monday", "You made this alone",
    "Do you want some more", "We are out of money", "Was the water warm",
)  # fmt: skip
RISE_SEMITONES = 2
PARAGRAPH_VOICES = (0, 4)  # places in the rotation: the first woman and the first man of the built-in voices


def measure(harness: Harness) -> list[Table]:
    text = files(__package__).joinpath("paragraphs.txt").read_text(encoding="utf-8")
    paragraphs = [" ".join(paragraph.split()) for paragraph in text.split("\n\n")[: harness.limit]]
    word_rows = []
    question_rows = []
    paragraph_rows = []
    for system in with_progress(harness.warmed_systems(), "Robustness"):
        name: Row = {"System": system.title}
        with harness.noting_failure(system.title):
            word_rows.append(name | _words(harness, system.speak))
            question_rows.append(name | _questions(harness, system.speak))
            paragraph_rows.append(name | _paragraphs(harness, system.speak, paragraphs))
    words = len(WORDS[: harness.limit])
    questions = len(QUESTIONS[: harness.limit])
    return [
        Table("One word", word_rows, f"{words} words, rotating over the voices."),
        Table("Yes-no questions", question_rows, f"{questions} questions, against the same words stated."),
        Table("Paragraphs of 300 words", paragraph_rows, "The counts include the recogniser's own mistakes."),
    ]


def _words(harness: Harness, speak: Speak) -> Row:
    texts = WORDS[: harness.limit]
    sounds = [speak(text, place) for place, text in enumerate(texts)]
    return harness.scores(texts, sounds) | {"Cut short %": percent([ends_abruptly(sound) for sound in sounds])}


def _questions(harness: Harness, speak: Speak) -> Row:
    rises = [
        final_pitch(speak(f"{text}?", place)) - final_pitch(speak(f"{text}.", place))
        for place, text in enumerate(QUESTIONS[: harness.limit])
    ]
    rises = [0.0 if math.isnan(rise) else rise for rise in rises]  # no pitch, so no rise
    return {
        "Median rise, semitones": round(float(np.median(rises)), 1),
        "Mean": mean(rises, 1),
        f"At least {RISE_SEMITONES}, %": percent([rise >= RISE_SEMITONES for rise in rises]),
    }


def _paragraphs(harness: Harness, speak: Speak, texts: list[str]) -> Row:
    sounds = [speak(text, place) for text, place in zip(texts, PARAGRAPH_VOICES, strict=False)]
    errors = harness.judges.align(texts, harness.judges.transcribe(sounds))
    return {
        "Words": sum(map(len, errors.references)),
        "Skipped": errors.deletions,
        "Added": errors.insertions,
        "Misheard": errors.substitutions,
        "Sentence breaks": sum(len(re.findall(r"[.?!] ", text)) for text in texts),
        "Pauses": sum(map(pauses, sounds)),
    }
