"""Outside systems behind the server."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from studio import Studio, StudioError
from studio.audio.files import Recording
from studio.server.jobs.watermark import NOTE, detect
from studio.systems import OutsideSource, Registry, System, load_registry


class Scripted(OutsideSource):
    def __init__(self, speak):
        self._speak = speak

    def speak(self, text, **inputs):
        return self._speak()


@pytest.fixture
def answer():
    yield (event := threading.Event())
    event.set()


@pytest.fixture
def opened(studio, speech, answer):
    sound = Recording(speech.audio[:48_000], 24_000).at(16_000), 16_000
    sources = {"parrot": lambda: sound, "hung": lambda: answer.wait(60) and sound, "broken": lambda: 1 / 0}
    added = [System(name, Scripted(speak), name.title()) for name, speak in sources.items()]
    registry = Registry([*load_registry().values(), *added]).extended([{"name": "x", "system": "pl-tts", "steps": 1}])
    opened = Studio("cpu", systems=registry)
    opened._models = studio._models  # which are loaded already
    return opened


def test_a_visitors_outside_speech_is_marked_and_limited(opened, hosted):
    visitor, owner = hosted(opened, ["visitor", "owner"])
    takes = visitor.compare("Hi.", models=["x", "parrot", "broken", "stable-tts"])
    assert {name: NOTE in take.notes for name, take in takes.items()} == {"x": 0, "parrot": 1, "stable-tts": 0}
    assert list(takes.missing) == ["broken"] and detect(Recording(takes["parrot"].audio, 16_000)).marked
    assert NOTE in next(visitor.stream("Hi.", "parrot")).notes and not owner.speak("Hi.", "parrot").notes
    with pytest.raises(StudioError, match="1,000 characters"):
        visitor.speak("a" * 1001, "parrot")


def test_a_system_that_hangs_holds_only_its_own_queue(opened, hosted, answer):
    *waiting, other, owner = hosted(opened, [*"abcd", "owner"])
    with ThreadPoolExecutor(20) as pool:
        stuck = [pool.submit(each.compare, "Hi.", models=["hung"]) for each in [*waiting, *[owner] * 10]]
        while other.host.queued < 3:
            time.sleep(0.001)
        assert list(other.compare("Hi.", models=["stable-tts", "parrot"])) == ["stable-tts", "parrot"]
        assert not any(job.done() for job in stuck)
        answer.set()
    assert all("hung" in job.result() for job in stuck)


def test_the_apis_offer_them(opened, serve, connect, answer):
    answer.set()
    server = serve(opened)
    takes = connect(server).predict("Hi.", api_name="/compare")
    assert set(takes) == set(opened.models) and "ZeroDivisionError" in takes["broken"]["error"]
    speech = openai.OpenAI(base_url=server.url + "v1", api_key="none", max_retries=0).audio.speech
    pcm = speech.create(model="parrot", input="Hi.", voice="alloy", response_format="pcm").content
    assert len(pcm) / 2 / 24_000 == pytest.approx(takes["parrot"]["seconds"], abs=0.01)
    with pytest.raises(openai.InternalServerError, match="Broken failed"):
        speech.create(model="broken", input="Hi.", voice="alloy")
