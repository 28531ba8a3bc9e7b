import re

import numpy as np
import pytest

from benchmarks.scoreboard import TIMINGS
from studio.core.checkpoint import read_checkpoint
from studio.core.paths import CHECKPOINTS
from studio.evaluation import QUALITY, SPEED, run
from studio.evaluation.judges.learned import Judges
from studio.evaluation.reports import scoreboard
from studio.systems.kokoro import Kokoro


@pytest.fixture(scope="session")
def kokoro(tmp_path_factory):
    """The real graph, with made-up voices: the published ones are not on every mirror of the hub."""
    folder = tmp_path_factory.mktemp("voices")
    japanese = [voice.speaker for voice in read_checkpoint(CHECKPOINTS / "gst-bert-tts-ja").voices]
    for seed, name in enumerate(["a", "b", *japanese]):
        np.random.default_rng(seed).normal(0, 0.05, (510, 256)).astype(np.float32).tofile(folder / f"{name}.bin")
    return Kokoro(folder)


@pytest.fixture
def judged(monkeypatch):
    """Stands in for two judges, and lists the sounds whose quality they are asked for.

    The recogniser misses the last word of each take, and the predicted MOS is a sound's length in seconds.
    """
    sounds_judged = []

    def transcribe(judges, sounds):
        return [" ".join(getattr(sound, "text", "").split()[:-1]) for sound in sounds]

    def mos(judges, sounds):
        sounds_judged.extend(sounds)
        return [sound.seconds for sound in sounds]

    monkeypatch.setattr(Judges, "normalize", lambda _, text: re.sub(r"[^\w ]", "", text.lower()))
    monkeypatch.setattr(Judges, "transcribe", transcribe)
    monkeypatch.setattr(Judges, "mos", mos)
    return sounds_judged


def without_numbers(title):
    return re.sub(r"\d[\d,]*", "N", title)


def column_names(table):
    return {name for row in table.rows for name in row if not name.endswith((scoreboard.LOW, scoreboard.HIGH))}


@pytest.fixture
def measure(judged):
    """Runs a suite and gives its tables, whose titles and columns must be those of the published scoreboard."""

    def measure(name, harness):
        suite = (QUALITY | SPEED)[name]
        tables = run._measure(harness, suite)
        assert harness.weights and not harness.failures
        published = scoreboard.load()[suite.heading].tables
        columns = {without_numbers(table.title): column_names(table) for table in published}
        for table in tables:
            assert column_names(table) - set(TIMINGS) <= columns[without_numbers(table.title)]
        return tables

    return measure
