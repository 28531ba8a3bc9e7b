"""The limit on the speech that a visitor is given."""

import numpy as np
import pytest

from studio.audio.files import Recording
from studio.audio.take import Take
from studio.server.jobs.job import Call
from studio.server.jobs.lengths import least_seconds
from studio.server.jobs.table import HostedStudio
from studio.server.visitors.limits import Limits, OverLimit
from studio.systems import load_registry
from tests.fake_takes import tone

LONG_BREAK = 'One <break time="300s"/> two.'


@pytest.mark.parametrize(
    ("text", "speed"),
    [
        (LONG_BREAK, 0.25),
        ('<break time="100s"/> One.', 0.25),
        ("7,777,777,777 " * 70, 0.25),
        (f'<prosody rate="25%">{"Slowly does it. " * 55}</prosody>', 0.25),
    ],
    ids=["break", "opening break", "figures", "rate"],
)
def test_too_much_speech_is_refused_before_any_is_made(engine, hosted, text, speed):
    (visitor,) = hosted(engine, "a")
    for job in (visitor.speak, visitor.compare, lambda *args, **options: next(visitor.stream(*args, **options))):
        with pytest.raises(OverLimit, match="300 seconds of speech"):
            job(text, speed=speed)
    assert not engine.steps("speak")


def test_an_outside_systems_breaks_are_foreseen_at_its_own_speed(tmp_path):
    (tmp_path / "systems.yaml").write_text("systems: [{name: slow, url: 'http://127.0.0.1:1/v1', speed: 0.5}]")
    arguments = {"text": 'Раз <break time="200s"/> два.', "model": "slow", "speed": 4}
    call = Call(vars(HostedStudio)["speak"], None, arguments, load_registry(tmp_path / "systems.yaml"))
    assert least_seconds(call) == 400


def test_what_cannot_be_foreseen_is_counted_and_the_owner_has_no_limit(engine, hosted, monkeypatch):
    second = Take(np.zeros(24_000, np.float32), model="stable-tts")
    long = Take(np.zeros(3 * 24_000, np.float32), model="stable-tts")
    monkeypatch.setattr(engine, "stream", lambda text: iter([second] * 4))
    monkeypatch.setattr(engine, "speak", lambda text, speed=1: long)
    visitor, owner = hosted(engine, ["visitor", "owner"], limits=Limits(speech_seconds=2.5))
    heard = []
    with pytest.raises(OverLimit, match="at least 3"):
        heard.extend(visitor.stream("Hi."))
    assert len(heard) == 2
    with pytest.raises(OverLimit, match="at least 3"):
        visitor.speak("Hi.")

    assert len(list(owner.stream("Hi."))) == 4
    assert owner.speak(LONG_BREAK, speed=0.25) is long
    assert visitor.resynthesize(Recording(tone(3), 24_000)).seconds == 3  # a recording has a limit of its own


def test_no_more_is_foreseen_than_is_made_and_a_plan_counts_too(studio, hosted):
    for text in ("It is what it is, and that is that.", "これはテストの文章です。"):
        call = Call(vars(HostedStudio)["speak"], None, {"text": text}, studio.systems)
        for take in studio.compare(text, style="Very fast.").values():
            assert 0.3 * take.seconds < least_seconds(call) < take.seconds
    (visitor,) = hosted(studio, "a")
    plan = visitor.prosody('One <break time="200s"/> two.')
    with pytest.raises(OverLimit, match="at least 801"):
        visitor.speak(plan, speed=0.25, progress=pytest.fail)
