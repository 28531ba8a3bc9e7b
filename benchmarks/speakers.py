"""How often cloning leaves out a second speaker, and how often it splits one person.

    python -m benchmarks.speakers LibriSpeech/test-clean --voices voices/ --ravdess RAVDESS/

The clips have their true transcripts. A set with a clip that the studio refuses is counted apart.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.speaker_cases import (
    Acoustics,
    Case,
    Clip,
    librispeech_cases,
    mood_cases,
    noises_of,
    read_readers,
    voices_cases,
)
from studio import Studio
from studio.audio import SAMPLE_RATE
from studio.audio.files import Recording
from studio.engine.cloning import ClipReport, with_speakers
from studio.evaluation.inputs import read_speakers

LEAST_LEFT_OUT = 0.9  # of the second speaker's speech
LEAST_KEPT = 0.8  # of the main speaker's


def is_right(clips: Sequence[Clip], reports: Sequence[ClipReport]) -> bool:
    """Whether nothing is left out of one person's clips, or the right speech is left out of two people's."""
    spoken = defaultdict[str, float](float)
    kept = defaultdict[str, float](float)
    for clip, report in zip(clips, reports, strict=True):
        for speaker, start, end in clip.turns:
            for utterance in report.utterances:
                overlap = max(0.0, min(end, utterance.end) - max(start, utterance.start))
                spoken[speaker] += overlap
                kept[speaker] += overlap * (utterance.speaker == 1)
    main, *others = (kept[speaker] / seconds for speaker, seconds in spoken.items())
    if not others:
        return main == 1
    return main >= LEAST_KEPT and 1 - max(others) >= LEAST_LEFT_OUT


def measure(studio: Studio, cases: Iterable[Case]) -> None:
    @cache
    def examine(clip: Clip) -> ClipReport:
        return studio.examine([Recording(clip.audio, SAMPLE_RATE)], [clip.text])[0]

    outcomes = defaultdict[str, list[bool]](list)
    refused = defaultdict[str, int](int)
    for condition, clips in cases:
        reports = with_speakers([examine(clip) for clip in clips])
        if any(report.problem for report in reports):
            refused[condition] += 1
        else:
            outcomes[condition].append(is_right(clips, reports))
    for condition in sorted(outcomes | refused):
        right = outcomes[condition]
        print(f"{condition}: {np.count_nonzero(right)} of {len(right)} right, and {refused[condition]} refused")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("librispeech", type=Path, nargs="+", help="a part of LibriSpeech, or some speakers' folders")
    parser.add_argument("--voices", type=Path, required=True, help="a folder of speakers, as for `tts-studio evaluate`")
    parser.add_argument("--ravdess", type=Path)
    args = parser.parse_args()
    speakers = read_speakers(args.voices)
    cases = chain(
        librispeech_cases(read_readers(args.librispeech), Acoustics(noises_of(speakers))),
        voices_cases(speakers),
        mood_cases(args.ravdess) if args.ravdess else (),
    )
    measure(Studio(), cases)


if __name__ == "__main__":
    main()
