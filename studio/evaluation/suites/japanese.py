"""Japanese GST-BERT-TTS: its speech beside its corpus's reader, and its three predictors' accents."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import TYPE_CHECKING

import jiwer
import torch

from studio.audio import SAMPLE_RATE
from studio.audio.files import Recording
from studio.core.checkpoint import BuiltInVoice
from studio.core.errors import StudioError
from studio.evaluation.harness import INTERVALS, Harness, percent, steps
from studio.evaluation.judges.accents import MINIMAL_PAIRS, Labelled, measured_accents, read_labelled
from studio.evaluation.judges.learned import Judges, Sound
from studio.evaluation.reports.intervals import error_rate_columns, mos_columns
from studio.evaluation.reports.scoreboard import Row, Table
from studio.models.gst_bert_tts.plan import ProsodyPlan
from studio.runtime.precision import reduced_precision
from studio.systems.kokoro import Kokoro
from studio.text import prepare
from studio.text.japanese import phrases_of, rephrased
from studio.text.japanese.kana import LONG, kana_of
from studio.text.japanese.phrases import AccentPhrase
from studio.training.corpora.japanese.script import JapaneseReading
from studio.training.corpora.store import Origin

if TYPE_CHECKING:
    from studio.engine.studio import Studio

SYSTEM = "gst-bert-tts"
WHISPER = "openai/whisper-small"
PREDICTORS = {"dictionary": "Dictionary", "bert": "BERT", "adaptor": "Adaptor"}
_MORE_FOR_ACCENTS = 5  # times `limit`: an accent costs far less to measure than a transcript


def measure(harness: Harness) -> list[Table]:
    assert harness.japanese, "the suite's entry asks for it"
    studio = harness.studio
    labelled = read_labelled(harness.japanese)
    limit = harness.limit
    random.Random(0).shuffle(labelled)
    voices = studio.system(SYSTEM, "ja").config.voices
    names = [voice.name for voice in voices]
    more = labelled[: limit and _MORE_FOR_ACCENTS * limit]
    of_accents = [accents(studio, more, names), pairs(studio, names), moved(studio, more, names)]
    return [speech(harness, [sentence.text for sentence in labelled[:limit]], voices), *of_accents]


def as_kana(text: str) -> str:
    """A text as the dictionary reads it, so that another spelling of the same sounds is no error."""
    try:
        return "".join(kana_of(chunk.phonemes) for chunk in prepare(text, "ja"))
    except StudioError:
        return ""


def _scores(judges: Judges, texts: Sequence[str], sounds: Sequence[Sound]) -> Row:
    written = list(map(as_kana, texts))
    heard = map(as_kana, judges.transcribe(sounds))
    errors = [round(jiwer.cer(*pair) * len(pair[0])) for pair in zip(written, heard, strict=True)]
    row = error_rate_columns("Kana error %", errors, list(map(len, written)))
    return row | mos_columns("Predicted MOS", judges.mos(sounds))


def _read_by_kokoro(kokoro: Kokoro, text: str, speaker: str) -> Recording:
    phrases = tuple(phrase for chunk in prepare(text, "ja") for phrase in phrases_of(chunk))
    reading = JapaneseReading(phrases, Origin(speaker, True))
    said = kokoro.read(reading.phonemes, reading.timbre, reading.prosody, reshape=reading.reshape)
    return Recording(reading.utterance(*said).audio, SAMPLE_RATE)


def speech(harness: Harness, texts: Sequence[str], voices: Sequence[BuiltInVoice]) -> Table:
    kokoro = Kokoro(harness.kokoro_voices)
    judges = Judges(harness.judges.device, WHISPER, "ja")
    turns = list(zip(texts, cycle(voices)))
    ours = [harness.studio.speak(text, SYSTEM, voice.name) for text, voice in steps(turns, "Japanese")]
    read = [_read_by_kokoro(kokoro, text, voice.speaker) for text, voice in steps(turns, "Kokoro")]
    rows: list[Row] = [
        {"System": "GST-BERT-TTS", **_scores(judges, texts, ours)},
        {"System": "The corpus's reader", **_scores(judges, texts, read)},
    ]
    note = f"{len(texts)} sentences, rotating over the voices, with the default predictor. {INTERVALS}"
    return Table("Speech", rows, note)


def _heard(studio: "Studio", plan: ProsodyPlan, phrases: Sequence[AccentPhrase] | None = None) -> list[int]:
    (planned,) = plan.phrases
    return measured_accents(planned, studio.speak(plan), phrases or phrases_of(planned.chunk))


def _with_words_of(studio: "Studio", plan: ProsodyPlan, other: str) -> ProsodyPlan:
    """BERT's plan for the same sounds, when each word is replaced by one of another sentence."""
    words = cycle(word.text for chunk in prepare(other, "ja") for p in phrases_of(chunk) for word in p.morphemes)
    chunk = plan.phrases[0].chunk
    model = studio.system(SYSTEM, "ja")
    swapped = [
        replace(p, morphemes=tuple(replace(m, text=next(words)) for m in p.morphemes)) for p in phrases_of(chunk)
    ]
    with torch.no_grad(), reduced_precision(model.device, exported=True):
        return replace(plan, phrases=(model.phrase(rephrased(chunk, swapped), model.style(plan.voice), "bert"),))


def accents(studio: "Studio", labelled: Sequence[Labelled], voices: Sequence[str]) -> Table:
    right: dict[str, list[bool]] = {}
    used = 0
    for at, (sentence, voice) in enumerate(zip(steps(labelled, "Accents"), cycle(voices))):
        chunk, *more = prepare(sentence.text, "ja")
        if more or not (true := sentence.over(phrases_of(chunk))):
            continue
        plans = {title: studio.prosody(sentence.text, voice, name) for name, title in PREDICTORS.items()}
        plans["BERT, given another sentence's words"] = _with_words_of(studio, plans["BERT"], labelled[at - 1].text)
        for title, plan in plans.items():
            found = _heard(studio, plan, true)
            right.setdefault(title, []).extend(a == phrase.accent for a, phrase in zip(found, true, strict=True))
        used += 1
    rows: list[Row] = [{"Predictor": title, "Phrases right %": percent(outcomes)} for title, outcomes in right.items()]
    note = (
        f"{len(right.get('BERT', []))} phrases, in the {used} of {len(labelled)} sentences that are one chunk long and "
        "that the dictionary reads as the labellers did."
    )
    return Table("Accents against people's labels, measured on the audio", rows, note)


def pairs(studio: "Studio", voices: Sequence[str]) -> Table:
    def told_apart(pair: list[tuple[str, int]], voice: str, predictor: str) -> bool:
        plans = (studio.prosody(f"{word}があります。", voice, predictor) for word, _ in pair)
        return [_heard(studio, plan)[0] for plan in plans] == [accent for _, accent in pair]

    rows: list[Row] = [
        {"Predictor": title, "Told apart": sum(told_apart(*turn, name) for turn in zip(MINIMAL_PAIRS, cycle(voices)))}
        for name, title in PREDICTORS.items()
    ]
    return Table("Minimal pairs", rows, f"Of {len(MINIMAL_PAIRS)}. Both words must be measured with their own accent.")


def moved(studio: "Studio", labelled: Sequence[Labelled], voices: Sequence[str]) -> Table:
    draw = random.Random(0)
    found = []
    for sentence, voice in zip(steps(labelled, "Moved accents"), cycle(voices)):
        plan = studio.prosody(sentence.text, voice)
        moves = [
            (index, accent)
            for index, word in enumerate(plan.words)
            for accent in range(len(word.morae))
            if accent != word.accent and (not accent or word.morae[accent - 1].kana not in (LONG, "ン", "ッ"))
        ]
        if moves and len(plan.phrases) == 1:
            index, accent = draw.choice(moves)
            found.append(_heard(studio, plan.edit(index, accent=accent))[index] == accent)
    note = f"{len(found)} sentences, each with one accent moved at random to a mora that can bear one, or removed."
    return Table("A moved accent", [{"Measured at its new place %": percent(found)}], note)
