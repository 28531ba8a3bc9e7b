"""The data and the stages of every shipped checkpoint: python checkpoints/retrain.py DATA OUT [CHECKPOINT...]

DATA holds what README.md in this folder lists under Data:

    english.txt, japanese-spoken.txt    for Kokoro to read, a sentence to a line
    japanese-written.txt                for the accent predictors, which need no sound
    recorded/, voices/                  recordings with their transcripts: long sets, and one clip of many speakers
    full-band/                          recordings with their transcripts, at 24 kHz or more
    crema/                              CREMA-D, with its table of votes
    noise/                              noise to degrade references with
    kokoro-voices/                      Kokoro's voice files, where the hub cannot give them

OUT gets the corpora, a run for each stage, and the finished checkpoints in OUT/checkpoints. What is already there is
not made again, and a run that was stopped resumes. A model goes on from the shipped weights, unless --from-nothing.
The emotions belong to the PL-TTS in this folder, so put a new one here before they are trained.
The homograph classifier is no network, and has a command of its own: python -m studio.training.homographs
The speaker encoder needs no transcripts, and has one too: python -m studio.training.speakers.train
"""

import argparse
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from studio.cli import main as studio
from studio.core.checkpoint import CONFIG, WEIGHTS
from studio.core.paths import CHECKPOINTS

CORPORA = {
    "read": "--read {data}/english.txt",
    "recorded": "{data}/recorded --vary 1",
    "voices": "{data}/voices --vary 3",
    "full-band": "{data}/full-band",
    "acted": "{data}/crema",
    "japanese": "--read {data}/japanese-spoken.txt --written {data}/japanese-written.txt",
}
ENGLISH = ("read", "recorded", "voices", "full-band")
JAPANESE_VOICES = "jf_alpha jf_gongitsune jm_kumo jm_sora"


class Stage(NamedTuple):
    steps: int  # at a GPU's batch size
    corpora: tuple[str, ...] = ENGLISH
    options: str = ""
    recipe: str = ""  # if it is not named as the checkpoint is


BERT_BASELINE = "--rate 0.0015 --set llm=sentence-transformers/all-MiniLM-L6-v2"
STYLE_HEADS = Stage(1500, corpora=(), recipe="pl-tts-style-heads")
STAGES = {
    "aligner": [Stage(1000)],
    "extender": [Stage(1000, corpora=("read", "full-band"))],
    "cleaner": [Stage(4500)],
    "wave-trainer-fit": [Stage(1800)],
    "wave-trainer-fit-ssl": [Stage(1000)],
    "wavefit-ssl": [Stage(1000)],
    "stable-tts": [Stage(5000), Stage(2000, options="--adversarial")],
    "pl-tts": [Stage(4000, corpora=("read",)), Stage(2400, corpora=("read",), options="--adversarial")],
    "pl-tts-style": [Stage(1000, corpora=()), STYLE_HEADS],
    "pl-tts-style-bert": [Stage(500, corpora=(), options=BERT_BASELINE, recipe="pl-tts-style"), STYLE_HEADS],
    "pl-tts-emotions": [Stage(400, corpora=("acted",))],
    "gst-bert-tts": [Stage(2800), Stage(2000, options="--adversarial")],
    "gst-bert-tts-ja": [Stage(20000, corpora=("japanese",), options=f"--voices {JAPANESE_VOICES}")],
    "e3-tts": [Stage(12000)],
}


def run(*arguments: object) -> None:
    print("tts-studio", *arguments, flush=True)
    if status := studio(list(map(str, arguments))):
        raise SystemExit(status)


def corpus(name: str, args: argparse.Namespace) -> Path:
    folder = args.out / "corpora" / name
    voices = args.data / "kokoro-voices"
    if not folder.is_dir():
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        options = [word.format(data=args.data) for word in CORPORA[name].split()]
        if voices.is_dir():
            options += ["--kokoro-voices", str(voices)]
        run("corpus", unfinished, *options, "--workers", args.workers)
        unfinished.rename(folder)
    return folder


def train(name: str, args: argparse.Namespace) -> None:
    start = None if args.from_nothing else CHECKPOINTS / name
    for number, stage in enumerate(STAGES[name], 1):
        out = args.out / "runs" / f"{name}-{number}"
        corpora = [corpus(part, args) for part in stage.corpora]
        options: list[object] = [*stage.options.split(), "--steps", max(1, round(stage.steps * args.scale))]
        if corpora:
            options += ["--corpus", *corpora, "--noise", args.data / "noise"]
        if (out / WEIGHTS).exists():
            options.append("--resume")
        elif start:
            options += ["--from", start]
        if args.batch:
            options += ["--batch", args.batch]
        run("train", stage.recipe or name, "--out", out, *options)
        start = out
    finished = args.out / "checkpoints" / name
    finished.mkdir(parents=True, exist_ok=True)
    for file in (CONFIG, WEIGHTS):
        shutil.copyfile(out / file, finished / file)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", metavar="CHECKPOINT", help=f"default: all of {', '.join(STAGES)}")
    parser.add_argument("--from-nothing", action="store_true", help="give it several times the steps, with --scale")
    parser.add_argument("--scale", type=float, default=1.0, help="times as many steps in every stage")
    parser.add_argument("--batch", type=int)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    args = parser.parse_args(arguments)
    if unknown := set(args.names) - set(STAGES):
        parser.error(f"there is no checkpoint {min(unknown)}")
    for name in args.names or STAGES:
        train(name, args)


if __name__ == "__main__":
    main()
