import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from studio.audio.files import Recording, read_audio, resample
from studio.audio.take import Take
from studio.cli import main
from studio.server.jobs.table import HostedStudio, Job
from studio.server.jobs.watermark import BRIEF_NOTE, NOTE, detect, mark


def is_marked(take):
    return detect(Recording(take.audio, take.sample_rate)).marked


def test_the_command_finds_the_mark_after_mp3(speech, tmp_path, capsys):
    files = [str(take.save(tmp_path / name)) for take, name in [(mark(speech), "marked.mp3"), (speech, "plain.mp3")]]
    assert main(["detect", "--json", str(tmp_path / "missing.wav"), *files]) == 2
    found, complaint = capsys.readouterr()
    marked, plain = json.loads(found).values()
    assert marked["marked"] and not plain["marked"] and "missing.wav" in complaint


@pytest.mark.parametrize("rate", [8_000, 44_100])
def test_an_edit_is_marked_inside_its_spans_alone(speech, rate):
    take = replace(speech, audio=resample(speech.audio, 24_000, rate), sample_rate=rate, spans=((1.0, 1.6),))
    marked = mark(take)
    changed = np.flatnonzero(marked.audio != take.audio) / rate
    assert changed.min() >= 1.0 and changed.max() < 1.6
    ((begin, end),) = detect(Recording(marked.audio, rate)).stretches
    assert 0.7 < begin < 1.3 < end < 1.9


@pytest.mark.parametrize("samples", [1, 240, 24_000])
def test_silence_and_scraps_give_no_nan_and_no_false_mark(samples):
    take = mark(Take(np.zeros(samples, np.float32)))
    assert len(take.audio) == samples and np.isfinite(take.audio).all() and not is_marked(take)
    assert take.notes == ()


def test_a_take_claims_only_the_mark_that_it_has():
    take = Take(0.1 * np.sin(np.arange(48_000, dtype=np.float32) / 10))
    join = (0.2, 0.212)
    for spans, notes in {(join,): (), (join, (1.0, 1.1)): (BRIEF_NOTE,), (join, (1.0, 1.5)): (NOTE,)}.items():
        marked = mark(replace(take, spans=spans))
        assert marked.notes == notes
        assert np.array_equal(marked.audio[:24_000], take.audio[:24_000])
        assert np.array_equal(marked.audio, take.audio) == (not notes)


def test_what_a_visitor_makes_from_a_real_voice_is_marked(studio, speech, hosted):
    voice = studio.adapt([speech], [speech.text], steps=0)
    visitor, owner = hosted(studio, ["visitor", "owner"])
    text = "Nobody said these words."
    takes = visitor.compare(text, voice)
    marked = [*takes.values(), *visitor.stream(text, voice=voice), visitor.resynthesize(speech, "mel")]
    marked.append(visitor.speak(visitor.prosody(text, voice), "gst-bert-tts"))
    assert all(map(is_marked, marked))
    assert not any(map(is_marked, [visitor.speak(text), owner.speak(text, voice=voice)]))

    assert np.array_equal(visitor.edit(speech, speech.text, speech.text).audio, speech.audio)
    assert visitor.edit(speech, speech.text.replace("old ", ""), speech.text).notes == ()
    edit = visitor.edit(speech, speech.text.replace("sister", "grandmother"), speech.text)
    found = detect(Recording(edit.audio, edit.sample_rate))
    assert not found.marked and any(begin < sum(edit.spans[0]) / 2 < end for begin, end in found.stretches)


@pytest.mark.slow
def test_a_mark_made_by_perths_own_code_is_found_without_that_code():
    assert detect(read_audio(Path(__file__).parent / "released/marked.mp3")).marked
    assert "perth" not in sys.modules


def test_a_new_job_is_marked_wherever_it_puts_its_takes(engine, speech, hosted, monkeypatch):
    @dataclass
    class Album:
        title: str
        sides: dict

    class Extended(HostedStudio):
        sing = Job(lambda studio: studio.sing, pages=("compare",))

    monkeypatch.setattr(engine, "sing", lambda: Album("Songs", {"a": [speech], "b": (speech, 3)}), raising=False)
    (visitor,) = hosted(engine, "a")
    album = Extended(visitor.host, visitor.caller).sing()
    assert is_marked(album.sides["a"][0]) and NOTE in album.sides["b"][0].notes
    assert (album.title, album.sides["b"][1]) == ("Songs", 3)
