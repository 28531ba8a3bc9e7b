"""`tts-studio train MODEL --corpus DIR... --minutes N`."""

import argparse
import math
from pathlib import Path
from typing import Any

from studio.cli.options import add_device, positive
from studio.core.errors import StudioError
from studio.training.recipes import RECIPES, find_recipe


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    if value.isdigit():
        return name, int(value)
    if value.lower() in ("true", "false"):
        return name, value.lower() == "true"
    return name, value


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", choices=RECIPES)
    parser.add_argument("--corpus", type=Path, nargs="+", default=[], metavar="DIR", help="from `tts-studio corpus`")
    parser.add_argument("--noise", type=Path, metavar="DIR", help="noise recordings to degrade references with")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/MODEL")
    parser.add_argument("--minutes", type=positive(float), default=math.inf)
    parser.add_argument("--steps", type=positive(int), default=math.inf)
    parser.add_argument("--from", dest="start", type=Path, metavar="DIR", help="start from this checkpoint's weights")
    parser.add_argument("--adversarial", action="store_true", help="a mel system's last stage, against a critic")
    parser.add_argument(
        "--voices", nargs="+", default=[], metavar="SPEAKER", help="who become its voices (default: the main speakers)"
    )
    parser.add_argument("--resume", action="store_true", help="go on with the run in --out")
    parser.add_argument(
        "--set", type=_setting, nargs="+", default=[], metavar="KEY=VALUE", help="of the model's config"
    )
    parser.add_argument("--batch", type=positive(int), help="for each process (default: by the model and the device)")
    parser.add_argument("--rate", type=positive(float), help="the peak learning rate")
    parser.add_argument("--save-minutes", type=positive(float), default=10, help="between validated checkpoints")
    parser.add_argument("--seed", type=int, default=0)
    add_device(parser)


def run(args: argparse.Namespace) -> None:
    import torch

    from studio.core.checkpoint import WEIGHTS
    from studio.runtime.device import choose_device
    from studio.training import loop
    from studio.training.recipe import Data

    out = args.out or Path("runs") / args.model
    kind = find_recipe(args.model, args.adversarial)
    if args.minutes == args.steps == math.inf:
        raise StudioError("Training needs a budget. Give --minutes or --steps.")
    if args.resume and not (out / loop.STATE).exists():
        raise StudioError(f"{out} holds no run to resume. Leave out --resume, or name the run with --out.")
    if not args.resume and (out / WEIGHTS).exists():
        raise StudioError(f"{out} already holds a model. Add --resume to go on with it, or name another --out.")
    device = loop.join_processes(choose_device(args.device)[0])
    torch.manual_seed(args.seed)  # the same in every process, so that all start from the same weights
    data = Data(args.corpus, args.noise, device)
    source = out if args.resume else args.start
    model = loop.build_model(kind, data, source, args.resume, dict(args.set), args.voices).to(device)
    usual_batch = kind.gpu_batch if device.type == "cuda" else kind.cpu_batch
    recipe = kind(model, data, args.batch or usual_batch)
    training = loop.Run(recipe, out, args.rate, args.seed)
    if args.resume:
        training.resume()
    elif args.start:
        print(loop.start_from(model, args.start))
        if recipe.critic and (args.start / "critic").is_dir():
            loop.start_from(recipe.critic, args.start / "critic")
    training.train(loop.Budget(args.steps, 60 * args.minutes), 60 * args.save_minutes)
    if torch.distributed.is_initialized():
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
