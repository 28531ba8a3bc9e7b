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
    stopped = list[StudioError]()

    def report(state: Progress) -> None:
        try:
            progress(state)
        except StudioError as error:
            stopped.append(error)
            raise

    for index, name in enumerate(names):
        try:
            takes[name] = speak(name, share(report, index, len(names)))
        except StudioError as error:
            if stopped:
                raise
            takes.missing[name] = error
    failures = [error for error in takes.missing.values() if not isinstance(error, LanguageNotSpoken)]
    reasons = list(dict.fromkeys(map(str, failures or takes.missing.values())))
    if not takes:
        raise type((failures or [*takes.missing.values()])[0])(" ".join(reasons))
    for reason in reasons if failures else ():
        logging.getLogger(__name__).warning(reason)
    return takes


def share(progress: OnProgress, index: int, count: float) -> OnProgress:
    """Reports part `index` of `count` as a share of the whole."""
    return lambda report: progress(replace(report, fraction=(index + report.fraction) / count))
