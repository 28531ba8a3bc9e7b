"""A clip's utterances on the page: each can be heard, and ticked to be kept."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from studio.audio import SAMPLE_RATE
from studio.audio.files import Recording
from studio.ui.tasks import Task
from studio.ui.widgets.cards import Sound

if TYPE_CHECKING:
    from studio.engine.clip_utterances import ClipUtterance
    from studio.engine.cloning import ClipReport


@dataclass
class Ticks:
    """The user's own choices in one clip. They go by time, so that they outlast a correction of its transcript."""

    _chosen: dict[tuple[float, float], bool] = field(default_factory=dict)  # by start and end, the latest last

    def choose(self, utterance: "ClipUtterance", keep: bool) -> None:
        span = (utterance.start, utterance.end)
        self._chosen.pop(span, None)
        self._chosen[span] = keep

    def keeps(self, utterance: "ClipUtterance") -> bool:
        """Where the user has made no choice, the main speaker is kept."""
        middle = (utterance.start + utterance.end) / 2
        choices = [keep for (start, end), keep in self._chosen.items() if start <= middle < end]
        return choices[-1] if choices else utterance.speaker == 1


def publish_utterances(task: Task, report: "ClipReport") -> list[Sound]:
    if not report.recording:
        return []
    audio = report.recording.at()
    pieces = [audio[round(each.start * SAMPLE_RATE) : round(each.end * SAMPLE_RATE)] for each in report.utterances]
    return [task.publish(Recording(piece, SAMPLE_RATE), f"{Path(report.name).stem}-part") for piece in pieces]
