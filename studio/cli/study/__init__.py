"""tts-studio study check|build|texts|copy|list|serve|status|close|open|erase|delete|analyze"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from studio.cli.options import add_device, add_lexicon, add_systems
from studio.cli.study import preparing, running

type Act = Callable[[argparse.Namespace], None]


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    _add_preparing_actions(actions)
    _add_running_actions(actions)


def _add_action(actions: Any, name: str, act: Act, summary: str) -> argparse.ArgumentParser:
    command = actions.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
    command.set_defaults(act=act)
    return command


def _add_action_on_study(actions: Any, name: str, act: Act, summary: str) -> argparse.ArgumentParser:
    command = _add_action(actions, name, act, summary)
    command.add_argument("study", help="its id or its folder")
    return command


def _add_preparing_actions(actions: Any) -> None:
    check = _add_action(actions, "check", preparing.check, "name what is wrong with a study file, and what it can show")
    build = _add_action(actions, "build", preparing.build, "render a study's stimuli and open it")
    for command in (check, build):
        command.add_argument("file", type=Path, help="a study's YAML file, webMUSHRA's, or a zip with either")
        command.add_argument("--difference", default="", help="say how many listeners it takes to detect this")
        command.add_argument("--pilot", help="a study or a ratings file to take the variances from")
        command.add_argument("--pay", default="", help="by the hour, such as 12 or £9, to give the cost")
        add_systems(command)
        add_lexicon(command)
        add_device(command)
    build.add_argument("--out", type=Path, help="where to make its folder (default: the studio's own studies)")

    summary = "print all that listeners read and hear, to change in a study file"
    texts = _add_action(actions, "texts", preparing.texts, summary)
    texts.add_argument("language", nargs="?", default="en", help="en or ja (default: en)")

    summary = "write a study file that starts another study like this one"
    copy = _add_action_on_study(actions, "copy", preparing.copy, summary)
    copy.add_argument("folder", type=Path, help="a new folder for the file and its clips")


def _add_running_actions(actions: Any) -> None:
    _add_action(actions, "list", running.list_studies, "list the studies")

    serve = _add_action(actions, "serve", running.serve, "serve listeners only, with no models")
    serve.add_argument("folder", nargs="?", type=Path, help="a study, or a folder of them (default: all)")
    serve.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: %(default)s)")
    serve.add_argument("--port", type=int, default=7861, help="default: %(default)s")

    summary = "show what a study is, its codes, its progress and its listeners"
    _add_action_on_study(actions, "status", running.status, summary)
    _add_action_on_study(actions, "close", running.set_state, "take no more answers")
    _add_action_on_study(actions, "open", running.set_state, "take answers again")

    erase = _add_action_on_study(actions, "erase", running.erase, "delete one listener's answers")
    erase.add_argument("listener", help="their code or participant id")

    delete = _add_action_on_study(actions, "delete", running.delete, "delete a study and all its answers")
    delete.add_argument("--yes", action="store_true", help="needed if anyone has answered")

    analyze = _add_action(actions, "analyze", running.analyze, "screen listeners, and compare the systems")
    analyze.add_argument("source", metavar="FILE", help="a CSV of ratings, a mushra.csv, or a study's id or folder")
    analyze.add_argument("--json", action="store_true", help="print the figures as JSON")
    analyze.add_argument("--out", type=Path, help="a folder for the tables, plots and tidy CSV")


def run(args: argparse.Namespace) -> None:
    args.act(args)
