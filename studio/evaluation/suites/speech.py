"""Intelligibility, predicted quality and speed of systems and of folders of audio, on the same sentences."""

from collections.abc import Sequence
from statistics import fmean

from studio.evaluation.harness import INTERVALS, PLAIN_STYLE, Harness, mean
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.timing import speak_in_rounds


def measure(harness: Harness) -> list[Table]:
    texts = harness.sentences
    judges = harness.judges
    # The files are read first, so that a damaged one is reported before anything is measured.
    recorded = [(folder, [folder.read(sentence) for sentence in folder.files]) for folder in harness.folders]
    overall: list[Row] = []
    mos_rows: list[Row] = []
    wer_rows: list[Row] = []
    results = speak_in_rounds(harness, harness.warmed_systems(), texts)
    for result in results:
        transcripts = judges.transcribe(result.takes)
        mos = judges.mos(result.takes)
        name: Row = {"System": result.system.title}
        scores = harness.scores(texts, result.takes, transcripts=transcripts, mos=mos)
        overall.append(name | scores | {"RTF": result.real_time_factor})
        voices = result.system.voices[: len(texts)]
        if len(voices) > 1:
            mos_rows.append(name | _mos_by_voice(voices, mos))
            wer_rows.append(name | _wer_by_voice(harness, voices, transcripts))
    for folder, recordings in recorded:
        is_taken = any(row["System"] == folder.name for row in overall)
        title = f"{folder.name} (folder)" if is_taken else folder.name
        overall.append({"System": title} | harness.scores(texts, recordings))
        if folder.weights:
            harness.weights[title] = folder.weights
    styled = [result.system.title for result in results if result.system.style]
    return [
        Table("All voices", overall, _note(harness, rotated=bool(mos_rows), styled=styled)),
        Table("Predicted MOS by voice", mos_rows),
        Table("WER % by voice", wer_rows),
    ]


def _turns(voices: Sequence[str]) -> dict[str, slice]:
    """The sentences that fell to each voice in the rotation."""
    return {voice: slice(place, None, len(voices)) for place, voice in enumerate(voices)}


def _mos_by_voice(voices: Sequence[str], mos: Sequence[float]) -> Row:
    scores = {voice: mos[turns] for voice, turns in _turns(voices).items()}
    furthest = max(abs(fmean(own) - fmean(mos)) for own in scores.values())
    return {**{voice: mean(own) for voice, own in scores.items()}, "Furthest from mean": round(furthest, 2)}


def _wer_by_voice(harness: Harness, voices: Sequence[str], transcripts: Sequence[str]) -> Row:
    row: Row = {}
    for voice, turns in _turns(voices).items():
        row[voice] = round(100 * harness.judges.align(harness.sentences[turns], transcripts[turns]).wer, 1)
    return row


def _note(harness: Harness, rotated: bool, styled: Sequence[str]) -> str:
    words = sum(len(harness.judges.normalize(text).split()) for text in harness.sentences)
    note = f"{len(harness.sentences)} sentences of {words} words in all"
    if rotated:
        note += ", rotating over the voices"
    note += f". {INTERVALS}"
    if styled:
        verb = "is" if len(styled) == 1 else "are"
        note += f" {' and '.join(styled)} {verb} told “{PLAIN_STYLE}”"
    return note
