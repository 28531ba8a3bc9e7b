"""Trains the speaker encoder on a CPU, from folders of recordings. It needs no transcripts.

python -m studio.training.speakers.train OUT --speakers LibriSpeech CREMA-D --singles CommonVoice --noise ESC-10
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import torch
from torch import Tensor

from studio.audio.level import at_speech_level
from studio.audio.spectral import band_power, mel_of
from studio.core.errors import StudioError
from studio.models.speaker_encoder import BANDS, SpeakerEncoder, SpeakerEncoderConfig
from studio.training.corpora.sources import SourceRecording, find_sources
from studio.training.speakers.fitting import Speaker, fit
from studio.training.speakers.variation import Rooms


def _mel(source: SourceRecording) -> Tensor:
    return mel_of(at_speech_level(source.read().at()))[0].half()


def _speakers(folder: Path, held_out: Collection[str]) -> list[Speaker]:
    mels = defaultdict(list)
    for source in find_sources(folder):
        if source.origin.speaker not in held_out:
            mels[source.origin.speaker].append(_mel(source))
    return list(mels.values())


def train(args: argparse.Namespace) -> None:
    random.seed(0)
    torch.manual_seed(0)
    sets = [_speakers(folder, args.hold_out) for folder in args.speakers]
    sets += [[[_mel(source)] for source in find_sources(folder)] for folder in args.singles]
    noises = [_mel(source) for source in find_sources(args.noise)]
    if not (noises and all(len(speakers) > 1 for speakers in sets)):
        raise StudioError("Each folder of speech needs two speakers or more, and that of noise a recording.")
    encoder = SpeakerEncoder(SpeakerEncoderConfig())
    fit(encoder, sets, Rooms(band_power(torch.cat(noises)[:, :BANDS].float())), args.steps)
    args.out.mkdir(parents=True, exist_ok=True)
    encoder.save(args.out)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--speakers", type=Path, nargs="+", required=True, help="laid out as for `tts-studio corpus`")
    parser.add_argument("--singles", type=Path, nargs="+", default=[], help="each recording is a speaker of its own")
    parser.add_argument("--noise", type=Path, required=True)
    parser.add_argument("--hold-out", nargs="+", default=[], metavar="SPEAKER", help="to choose thresholds on")
    parser.add_argument("--steps", type=int, default=1300)
    try:
        train(parser.parse_args(arguments))
    except StudioError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
