import json
from dataclasses import replace

import numpy as np
import pytest

from studio.audio.files import Recording, resample
from studio.cli import main
from studio.hosting.access import Caller
from studio.hosting.host import Host, HostedStudio
from studio.hosting.limits import Limits
from studio.hosting.visits import Visit
from studio.hosting.watermark import detect, mark
from studio.take import Take


def marked_share(take):
    return sum(end - begin for begin, end in detect(Recording(take.audio, take.sample_rate))) / take.seconds


def test_the_command_finds_the_mark_after_mp3(speech, tmp_path, capsys):
    files = [str(take.save(tmp_path / name)) for take, name in [(mark(speech), "marked.mp3"), (speech, "plain.mp3")]]
    assert main(["detect", "--json", *files]) == 0
    marked, plain = json.loads(capsys.readouterr().out).values()
    assert sum(end - begin for begin, end in marked) > 0.8 * speech.seconds and plain == []


@pytest.mark.parametrize("rate", [8_000, 44_100])
def test_an_edit_is_marked_inside_its_spans_alone(speech, rate):
    take = replace(speech, audio=resample(speech.audio, 24_000, rate), sample_rate=rate, spans=((1.0, 1.6),))
    marked = mark(take)
    changed = np.flatnonzero(marked.audio != take.audio) / rate
    assert changed.min() >= 1.0 and changed.max() < 1.6
    ((begin, end),) = detect(Recording(marked.audio, rate))
    assert 0.7 < begin < 1.3 < end < 1.9


@pytest.mark.parametrize("samples", [1, 240, 24_000])
def test_silence_and_scraps_give_no_nan_and_no_false_mark(samples):
    take = mark(Take(np.zeros(samples, np.float32)))
    assert len(take.audio) == samples and np.isfinite(take.audio).all() and marked_share(take) == 0


def test_what_a_visitor_makes_from_a_real_voice_is_marked(studio, speech, tmp_path):
    host, voice = Host(lambda: studio, Limits()), studio.adapt([speech], [speech.text], steps=0)
    visitor, owner = (HostedStudio(host, Caller(Visit(tmp_path, True), "one", each)) for each in (False, True))
    text = "Nobody said these words."
    takes = visitor.compare(text, voice)
    built_in = takes.pop("pl-tts")  # which cannot use a cloned voice
    marked = [*takes.values(), *visitor.stream(text, voice=voice), visitor.resynthesize(speech, "mel")]
    marked.append(visitor.speak(visitor.prosody(text, voice), "gst-bert-tts"))
    assert min(map(marked_share, marked)) > 0.5
    assert not any(map(marked_share, [built_in, visitor.speak(text), owner.speak(text, voice=voice)]))

    edit = visitor.edit(speech, speech.text.replace("sister", "grandmother"), speech.text)
    ((begin, end),) = detect(Recording(edit.audio, edit.sample_rate))
    assert begin < sum(edit.spans[0]) / 2 < end and end - begin < edit.seconds / 2
