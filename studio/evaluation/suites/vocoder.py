"""Real recordings, rebuilt by WaveTrainerFit from mels and from SSL features."""

from collections.abc import Sequence

import numpy as np

from studio.audio import SAMPLE_RATE
from studio.audio.files import Recording
from studio.audio.spectral import mel_cepstral_distortion
from studio.audio.take import Take
from studio.evaluation.harness import INTERVALS, Harness, mean, timed, with_progress
from studio.evaluation.inputs import joined, recordings
from studio.evaluation.judges.acoustics import rms_db
from studio.evaluation.judges.learned import Sound, pesq
from studio.evaluation.reports.intervals import mean_columns
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.timing import real_time_factor
from studio.systems.vocoders import DEFAULT_VOCODER, VOCODERS

JOINED_CLIPS = 16
_DIGITS = {"MCD dB": 2, "Similarity": 3, "Predicted MOS": 2}


def _similarities(harness: Harness, sounds: Sequence[Sound], originals: Sequence[Sound]) -> list[float]:
    """The cosine between each sound and its own original."""
    return (harness.judges.embed(sounds) * harness.judges.embed(originals)).sum(axis=1).tolist()


def _by_iteration(harness: Harness, clips: Sequence[Recording]) -> list[Row]:
    traces = [harness.studio.trace(clip, "mel") for clip in with_progress(clips, "Rebuilding")]
    rows: list[Row] = []
    for iteration in range(1, len(traces[0].iterates)):
        takes = [trace.iterates[iteration] for trace in traces]
        rows.append(
            {
                "Vocoder": VOCODERS[DEFAULT_VOCODER],
                "Iteration": iteration,
                "PESQ": mean([pesq(*pair) for pair in zip(clips, takes, strict=True)]),
                "Predicted MOS": mean(harness.judges.mos(takes)),
                "MCD dB": mean([trace.errors[iteration] for trace in traces]),
                "Similarity": mean(_similarities(harness, takes, clips), 3),
            }
        )
    return rows


def _against_wavefit(harness: Harness, clips: Sequence[Recording], takes: Sequence[Take]) -> Table:
    def scores(rebuilt: Sequence[Take]) -> np.ndarray:
        """(measures, clips)."""
        errors = [mel_cepstral_distortion(clip.at(), take.audio) for clip, take in zip(clips, rebuilt, strict=True)]
        return np.array([errors, _similarities(harness, rebuilt, clips), harness.judges.mos(rebuilt)])

    ours = scores(takes)
    baseline = scores([harness.studio.resynthesize(clip, "ssl", vocoder="wavefit") for clip in clips])
    found = {VOCODERS[DEFAULT_VOCODER]: ours, VOCODERS["wavefit"]: baseline, "The difference": ours - baseline}
    rows: list[Row] = []
    for title, measures in found.items():
        row: Row = {"Vocoder": title}
        for (name, digits), values in zip(_DIGITS.items(), measures.tolist(), strict=True):
            row |= mean_columns(name, values, digits)
        rows.append(row)
    return Table("Against WaveFit", rows, f"The difference is taken recording by recording. {INTERVALS}")


def measure(harness: Harness) -> list[Table]:
    clips = recordings(harness.undegraded_clips())
    note = f"{len(clips)} recordings, whose own predicted MOS is {mean(harness.judges.mos(clips))}. PESQ is wide-band."
    return [Table("By iteration", _by_iteration(harness, clips), note)]


def measure_ssl(harness: Harness) -> list[Table]:
    utterances = harness.undegraded_clips()
    clips = recordings(utterances)
    texts = [utterance.text for utterance in utterances]
    harness.studio.resynthesize(clips[0], "ssl")  # untimed, since it loads the models
    takes, seconds = zip(*(timed(harness.studio.resynthesize, clip, "ssl") for clip in clips), strict=True)
    levels = [abs(rms_db(take.audio) - rms_db(clip.audio)) for take, clip in zip(takes, clips, strict=True)]
    original: Row = {"Audio": "The input", **harness.scores(texts, clips)}
    rebuilt: Row = {
        "Audio": "Rebuilt",
        **harness.scores(texts, takes),
        "Similarity to the input": mean(_similarities(harness, takes, clips), 3),
        "Level error dB": mean(levels),
        "Largest": round(max(levels), 2),
        "RTF": real_time_factor(takes, seconds),
    }
    return [
        Table("Default settings", [original, rebuilt], f"{len(clips)} recordings."),
        _against_wavefit(harness, clips, takes),
        _seams(harness, clips[:JOINED_CLIPS], takes[:JOINED_CLIPS]),
    ]


def _seams(harness: Harness, clips: Sequence[Recording], takes: Sequence[Sound]) -> Table:
    """A seam in a long recording would show as a second that is worse than any in the clips rebuilt alone."""
    whole = joined(clips)
    ways: dict[str, list[tuple[Recording, Sound]]] = {
        "One by one": list(zip(clips, takes, strict=True)),
        f"Joined into {whole.seconds:.0f} s": [(whole, harness.studio.resynthesize(whole, "ssl"))],
    }
    rows: list[Row] = []
    for name, pairs in ways.items():
        errors = [error for clip, take in pairs for error in _errors_by_second(clip, take)]
        rows.append({"Rebuilt": name, "Mean MCD dB": mean(errors), "Worst second": round(max(errors), 2)})
    return Table("Long recordings", rows)


def _errors_by_second(clip: Recording, take: Sound) -> list[float]:
    original = clip.at()
    rebuilt = Recording(take.audio, take.sample_rate).at()
    cuts = np.arange(SAMPLE_RATE, min(len(original), len(rebuilt)), SAMPLE_RATE)
    whole_seconds = zip(np.split(original, cuts)[:-1], np.split(rebuilt, cuts)[:-1], strict=True)
    return [mel_cepstral_distortion(before, after) for before, after in whole_seconds]
