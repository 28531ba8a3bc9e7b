"""Timing several systems fairly, on the same texts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from studio.audio.files import Recording
from studio.audio.take import Take
from studio.evaluation.harness import Harness, SystemUnderTest, timed, with_progress

ROUND = 4  # sentences


def real_time_factor(sounds: Sequence[Recording | Take], seconds: Sequence[float]) -> float:
    return round(sum(seconds) / sum(sound.seconds for sound in sounds), 4)


@dataclass(frozen=True)
class TimedTakes:
    system: SystemUnderTest
    takes: list[Take] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)  # that each took to make

    @property
    def real_time_factor(self) -> float:
        return real_time_factor(self.takes, self.seconds)


def speak_in_rounds(harness: Harness, systems: Sequence[SystemUnderTest], texts: Sequence[str]) -> list[TimedTakes]:
    """The systems take turns, so that a slow spell of the machine falls on all of them. One that fails is left out."""
    results = [TimedTakes(system) for system in systems]
    for start in with_progress(range(0, len(texts), ROUND), "Speaking"):
        completed = []
        for result in results:
            with harness.noting_failure(result.system.title):
                result.system.speak("Next.", 0)  # untimed, while the last system's idle threads stop spinning
                for place, text in enumerate(texts[start : start + ROUND], start):
                    take, seconds = timed(result.system.speak, text, place)
                    result.takes.append(take)
                    result.seconds.append(seconds)
                completed.append(result)
        results = completed
    return results
