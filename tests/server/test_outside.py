"""Outside systems behind the server."""

import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from studio import StudioError
from studio.server.jobs.watermark import NOTE
from studio.systems import OutsideSource, Registry, System, load_registry
from tests.fake_engine import FakeStudio
from tests.fake_takes import tone


class Scripted(OutsideSource):
    def __init__(self, speak):
        self._speak = speak

    def speak(self, text, **inputs):
        return self._speak()


@pytest.fixture
def answer():
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def engine_with_outsiders(answer):
    sound = (tone(1.5), 16_000)

    def hang():
        assert answer.wait(60)
        return sound

    def fail():
        raise StudioError("It has no weights.")

    sources = {"parrot": lambda: sound, "hung": hang, "broken": fail}
    added = [System(name, Scripted(speak), name.title()) for name, speak in sources.items()]
    registry = Registry([*load_registry().values(), *added]).extended([{"name": "x", "system": "pl-tts", "steps": 1}])
    return FakeStudio(systems=registry)


def test_a_visitors_outside_speech_is_marked_and_limited(engine_with_outsiders, hosted):
    visitor, owner = hosted(engine_with_outsiders, ["visitor", "owner"])
    takes = visitor.compare("Hi.", models=["x", "parrot", "broken", "stable-tts"])
    assert [name for name, take in takes.items() if NOTE in take.notes] == ["parrot"]
    assert list(takes) == ["x", "parrot", "stable-tts"]
    assert list(takes.missing) == ["broken"]
    assert (takes["parrot"].audio != owner.speak("Hi.", "parrot").audio).any()
    assert NOTE in next(visitor.stream("Hi.", "parrot")).notes and not owner.speak("Hi.", "parrot").notes
    with pytest.raises(StudioError, match="1,000 characters"):
        visitor.speak("a" * 1001, "parrot")


def test_a_system_that_hangs_holds_only_its_own_queue(engine_with_outsiders, hosted, answer, wait_until):
    *waiting, other, owner = hosted(engine_with_outsiders, [*"abcd", "owner"])
    with ThreadPoolExecutor(20) as pool:
        stuck = [pool.submit(each.compare, "Hi.", models=["hung"]) for each in [*waiting, *[owner] * 10]]
        wait_until(lambda: other.host.queued == 3)
        assert list(other.compare("Hi.", models=["stable-tts", "parrot"])) == ["stable-tts", "parrot"]
        assert not any(job.done() for job in stuck)
        answer.set()
    assert all("hung" in job.result() for job in stuck)


def test_the_apis_offer_them(engine_with_outsiders, serve, connect, answer):
    answer.set()
    server = serve(engine_with_outsiders)
    takes = connect(server).predict("Hi.", api_name="/compare")
    assert set(takes) == set(engine_with_outsiders.models) and "It has no weights." in takes["broken"]["error"]
    speech = openai.OpenAI(base_url=server.url + "v1", api_key="none", max_retries=0).audio.speech
    pcm = speech.create(model="parrot", input="Hi.", voice="alloy", response_format="pcm").content
    assert len(pcm) / 2 / 24_000 == pytest.approx(takes["parrot"]["seconds"], abs=0.01)
    with pytest.raises(openai.InternalServerError, match="Broken failed"):
        speech.create(model="broken", input="Hi.", voice="alloy")
