"""The stand-in for `Studio` can be called as the real one is, and can be held, stopped and made to fail."""

import inspect
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from studio import Studio
from studio.core.errors import StudioError
from tests.fake_engine import HEARD, FakeStudio

NEED_A_MODEL = {"system", "speaker_error"}
METHODS = [name for name, _ in inspect.getmembers(Studio, inspect.isfunction) if not name.startswith("_")]


def parameters(method):
    return [(each.name, each.kind, each.default) for each in inspect.signature(method).parameters.values()]


@pytest.mark.parametrize("name", ["__init__", *sorted(set(METHODS) - NEED_A_MODEL)])
def test_a_method_has_the_parameters_of_the_real_one(name):
    assert parameters(getattr(FakeStudio, name)) == parameters(getattr(Studio, name))


def test_a_take_has_real_words_and_notes_and_depends_only_on_the_request():
    engine = FakeStudio()
    take = engine.speak("It is $3. Go!", "e3-tts", "puck", style="Calm.")
    assert [word.text for word in take.typed] == ["It", "is", "$3.", "Go!"]
    assert [word.start for word in take.words] == pytest.approx([0, 0.2, 0.4, 0.6, 1.0])
    assert take.notes == ("E3-TTS takes no style, so that is not used.",)
    assert np.array_equal(take.audio, FakeStudio().speak("It is $3. Go!", "e3-tts", "puck").audio)
    assert not np.array_equal(take.audio, engine.speak("It is $3. Go!", "e3-tts", "puck", seed=1).audio)


def test_a_take_can_be_cloned_edited_rebuilt_and_planned(tmp_path):
    engine = FakeStudio()
    clip = engine.speak(HEARD * 3)
    voice = engine.adapt([clip], name="Mine")
    assert engine.speak(engine.prosody("Hello.", voice)).voice == "Mine"
    assert engine.edit(clip, HEARD.replace("green", "red")).spans == (
        pytest.approx((clip.seconds * 5 / 6, clip.seconds)),
    )
    assert np.array_equal(engine.trace(clip).iterates[-1].audio, engine.resynthesize(clip).audio)


def test_held_work_can_be_stopped_or_released_and_a_step_can_fail():
    engine = FakeStudio()
    held = engine.hold("speak", after=1, model="pl-tts")
    stopping = []

    def check(_):
        if stopping:
            raise StudioError("Stopped.")

    with ThreadPoolExecutor() as threads:
        stopped = threads.submit(engine.speak, "One. Two. Three.", "pl-tts", progress=check)
        held.wait_until_reached()
        assert [step["text"] for step in engine.steps("speak")] == ["One.", "Two."]
        stopping.append(True)
        assert str(stopped.exception()) == "Stopped."
        released = threads.submit(engine.speak, "Four.", "pl-tts")
        held.wait_until_reached()
        held.release()
        assert released.result().spoken == "Four."

    engine.fail("speak", StudioError("Damaged."), model="e3-tts")
    assert list(engine.compare("Hello.").missing) == ["e3-tts"]
