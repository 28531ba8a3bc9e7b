"""Several systems on one text, where each that cannot speak leaves the others."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from studio.audio.take import Take
from studio.core.errors import StudioError
from studio.core.progress import OnProgress, Progress
from studio.systems import LanguageNotSpoken


class Takes(dict[str, Take]):
    """A take for each system that spoke. `missing` has the reason of each that did not."""

    def __init__(self) -> None:
        self.missing: dict[str, StudioError] = {}


def compare(names: Sequence[str], speak: Callable[[str, OnProgress], Take], progress: OnProgress) -> Takes:
    takes = Takes()
    stopped: list[StudioError] = []  # an error from `progress` stops them all

    def report(state: Progress) -> None:
        try:
            progress(state)
        except StudioError as error:
            stopped.append(error)
            raise

    for index, name in enumerate(names):
        try:
            takes[name] = speak(name, _share(report, index, len(names)))
        except StudioError as error:
            if stopped:
                raise
            takes.missing[name] = error
    errors = list(takes.missing.values())
    failures = [error for error in errors if not isinstance(error, LanguageNotSpoken)]
    if not takes:
        causes = failures or errors
        raise type(causes[0])(" ".join(_distinct(causes)))
    for reason in _distinct(failures):
        logging.getLogger(__name__).warning(reason)
    return takes


def _distinct(errors: Sequence[StudioError]) -> list[str]:
    return list(dict.fromkeys(map(str, errors)))


def _share(progress: OnProgress, index: int, count: int) -> OnProgress:
    """Reports part `index` of `count` as a share of the whole."""
    return lambda report: progress(replace(report, fraction=(index + report.fraction) / count))
