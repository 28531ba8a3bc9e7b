"""Intelligibility, predicted quality and speed of systems and of folders of audio, on the same sentences."""

from statistics import fmean

from studio.evaluation.harness import INTERVALS, PLAIN_STYLE, Harness, mean
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.speed import real_time_factor, speak_in_rounds


def measure(harness: Harness) -> list[Table]:
    texts = harness.sentences
    judges = harness.judges
    recorded = [(folder, [folder.read(sentence) for sentence in folder.files]) for folder in harness.folders]
    overall: list[Row] = []
    mos_rows: list[Row] = []
    wer_rows: list[Row] = []
    spoken = speak_in_rounds(harness, texts)
    for system, (takes, seconds) in spoken.items():
        transcripts = judges.transcribe(takes)
        mos = judges.mos(takes)
        name: Row = {"System": harness.title(system)}
        overall.append(
            name | harness.scores(texts, takes, transcripts, mos) | {"RTF": real_time_factor(takes, seconds)}
        )
        if len(voices := harness.voices_of(system)[: len(texts)]) > 1:
            shares = {voice: slice(place, None, len(voices)) for place, voice in enumerate(voices)}
            furthest = max(abs(fmean(mos[share]) - fmean(mos)) for share in shares.values())
            mos_rows.append(
                name | {v: mean(mos[share]) for v, share in shares.items()} | {"Furthest from mean": round(furthest, 2)}
            )
            wer_rows.append(
                name | {v: round(100 * judges.align(texts[s], transcripts[s]).wer, 1) for v, s in shares.items()}
            )
    for folder, recordings in recorded:
        title = f"{folder.name} (folder)" if any(row["System"] == folder.name for row in overall) else folder.name
        overall.append({"System": title} | harness.scores(texts, recordings))
        if folder.weights:
            harness.weights[title] = folder.weights
    words = sum(len(judges.normalize(text).split()) for text in texts)
    note = f"{len(texts)} sentences of {words} words in all{', rotating over the voices' * bool(mos_rows)}. {INTERVALS}"
    if any(harness.style_of(system) for system in spoken):
        note += f" PL-TTS is told “{PLAIN_STYLE}”"
    return [
        Table("All voices", overall, note),
        Table("Predicted MOS by voice", mos_rows),
        Table("WER % by voice", wer_rows),
    ]
