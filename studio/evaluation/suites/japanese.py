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
from studio.evaluation.harness import INTERVALS, Harness, percent, with_progress
from studio.evaluation.judges.accents import MINIMAL_PAIRS, Labelled, measured_accents, read_labelled
from studio.evaluation.judges.learned import Judges, Sound
from studio.evaluation.reports.intervals import error_rate_columns, mos_columns, share_columns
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
    for_accents = labelled[: _MORE_FOR_ACCENTS * limit] if limit else labelled
    return [
        speech(harness, [sentence.text for sentence in labelled[:limit]], voices),
        accents(studio, for_accents, names),
        pairs(studio, names),
        moved(studio, for_accents, names),
    ]


def as_kana(text: str) -> str:
    """A text as the dictionary reads it, so that another spelling of the same sounds is no error."""
    try:
        return "".join(kana_of(chunk.phonemes) for chunk in prepare(text, "ja"))
    except StudioError:
        return ""


def _scores(judges: Judges, texts: Sequence[str], sounds: Sequence[Sound]) -> Row:
    written = list(map(as_kana, texts))
    heard = map(as_kana, judges.transcribe(sounds))
    errors = [round(jiwer.cer(true, found) * len(true)) for true, found in zip(written, heard, strict=True)]
    row = error_rate_columns("Kana error %", errors, list(map(len, written)))
    return row | mos_columns("Predicted MOS", judges.mos(sounds))


def _read_by_kokoro(kokoro: Kokoro, text: str, speaker: str) -> Recording:
    phrases = tuple(phrase for chunk in prepare(text, "ja") for phrase in phrases_of(chunk))
    reading = JapaneseReading(phrases, Origin(speaker, synthetic=True))
    audio, durations = kokoro.read(reading.phonemes, reading.timbre, reading.prosody, reshape=reading.reshape)
    return Recording(reading.utterance(audio, durations).audio, SAMPLE_RATE)


def speech(harness: Harness, texts: Sequence[str], voices: Sequence[BuiltInVoice]) -> Table:
    kokoro = Kokoro(harness.kokoro_voices)
    judges = Judges(harness.judges.device, whisper=WHISPER, language="ja")
    turns = list(zip(texts, cycle(voices)))
    ours = [harness.studio.speak(text, SYSTEM, voice.name) for text, voice in with_progress(turns, "Japanese")]
    read = [_read_by_kokoro(kokoro, text, voice.speaker) for text, voice in with_progress(turns, "Kokoro")]
    rows: list[Row] = [
        {"System": "GST-BERT-TTS", **_scores(judges, texts, ours)},
        {"System": "The corpus's reader", **_scores(judges, texts, read)},
    ]
    note = f"{len(texts)} sentences, rotating over the voices, with the default predictor. {INTERVALS}"
    return Table("Speech", rows, note)


def _spoken_accents(studio: "Studio", plan: ProsodyPlan, phrases: Sequence[AccentPhrase] | None = None) -> list[int]:
    (planned,) = plan.phrases
    return measured_accents(planned, studio.speak(plan), phrases or phrases_of(planned.chunk))


def _with_words_of(studio: "Studio", plan: ProsodyPlan, other: str) -> ProsodyPlan:
    """BERT's plan for the same sounds, when each word is replaced by one of another sentence."""
    other_phrases = [phrase for chunk in prepare(other, "ja") for phrase in phrases_of(chunk)]
    words = cycle(morpheme.text for phrase in other_phrases for morpheme in phrase.morphemes)
    chunk = plan.phrases[0].chunk
    swapped = []
    for phrase in phrases_of(chunk):
        morphemes = tuple(replace(morpheme, text=next(words)) for morpheme in phrase.morphemes)
        swapped.append(replace(phrase, morphemes=morphemes))
    model = studio.system(SYSTEM, "ja")
    with torch.no_grad(), reduced_precision(model.device, exported=True):
        planned = model.phrase(rephrased(chunk, swapped), plan.voice, "bert")
    return replace(plan, phrases=(planned,))


def accents(studio: "Studio", labelled: Sequence[Labelled], voices: Sequence[str]) -> Table:
    right: dict[str, list[bool]] = {}
    used = 0
    for at, (sentence, voice) in enumerate(zip(with_progress(labelled, "Accents"), cycle(voices))):
        chunk, *more = prepare(sentence.text, "ja")
        true = sentence.over(phrases_of(chunk))
        if more or not true:
            continue
        plans = {title: studio.prosody(sentence.text, voice, name) for name, title in PREDICTORS.items()}
        plans["BERT, given another sentence's words"] = _with_words_of(studio, plans["BERT"], labelled[at - 1].text)
        for title, plan in plans.items():
            found = _spoken_accents(studio, plan, true)
            outcomes = right.setdefault(title, [])
            outcomes += [accent == phrase.accent for accent, phrase in zip(found, true, strict=True)]
        used += 1
    rows: list[Row] = [
        {"Predictor": title, **share_columns("Phrases right %", outcomes)} for title, outcomes in right.items()
    ]
    note = (
        f"{len(right.get('BERT', []))} phrases, in the {used} of {len(labelled)} sentences that are one chunk long and "
        "that the dictionary reads as the labellers did."
    )
    return Table("Accents against people's labels, measured on the audio", rows, note)


def pairs(studio: "Studio", voices: Sequence[str]) -> Table:
    def told_apart(pair: list[tuple[str, int]], voice: str, predictor: str) -> bool:
        plans = (studio.prosody(f"{word}があります。", voice, predictor) for word, _ in pair)
        return [_spoken_accents(studio, plan)[0] for plan in plans] == [accent for _, accent in pair]

    rows: list[Row] = []
    for predictor, title in PREDICTORS.items():
        count = sum(told_apart(pair, voice, predictor) for pair, voice in zip(MINIMAL_PAIRS, cycle(voices)))
        rows.append({"Predictor": title, "Told apart": count})
    return Table("Minimal pairs", rows, f"Of {len(MINIMAL_PAIRS)}. Both words must be measured with their own accent.")


def _possible_moves(plan: ProsodyPlan) -> list[tuple[int, int]]:
    """Each word's place, with each other accent that it could have. 0 is flat."""
    moves = []
    for index, word in enumerate(plan.words):
        for accent in range(len(word.morae)):
            can_bear_it = accent == 0 or word.morae[accent - 1].kana not in (LONG, "ン", "ッ")
            if can_bear_it and accent != word.accent:
                moves.append((index, accent))
    return moves


def moved(studio: "Studio", labelled: Sequence[Labelled], voices: Sequence[str]) -> Table:
    draw = random.Random(0)
    found = []
    for sentence, voice in zip(with_progress(labelled, "Moved accents"), cycle(voices)):
        plan = studio.prosody(sentence.text, voice)
        moves = _possible_moves(plan)
        if moves and len(plan.phrases) == 1:
            index, accent = draw.choice(moves)
            found.append(_spoken_accents(studio, plan.edit(index, accent=accent))[index] == accent)
    note = f"{len(found)} sentences, each with one accent moved at random to a mora that can bear one, or removed."
    return Table("A moved accent", [{"Measured at its new place %": percent(found)}], note)
