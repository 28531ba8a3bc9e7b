"""What a request makes of a cast. The fake engine has the real request."""

import pytest

from studio.audio.subtitles import subtitles
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from tests.fake_engine import FakeStudio

SCRIPT = "Anna: It is $5,\nBen (slow): Hush."
CAST = {"anna": "Bella", "Ben": "michael"}


@pytest.fixture(scope="module")
def engine():
    return FakeStudio()


def test_a_direction_picks_the_system_and_takes_the_place_of_the_style(engine):
    assert engine.speak(SCRIPT, cast=CAST).model == "pl-tts"
    assert engine.speak("Anna: Hi.\nBen: Ho.", cast=CAST).model == "stable-tts"
    anna, ben = engine.stream(SCRIPT, style="loud", cast=CAST)
    assert (anna.voice, anna.style["volume"].value, anna.style["speed"].value) == ("bella", "loud", None)
    assert (ben.voice, ben.style["volume"].value, ben.style["speed"].value) == ("michael", None, "slow")
    assert engine.speak(SCRIPT, "e3-tts", cast=CAST).notes == ("E3-TTS takes no style, so that is not used.",)


def test_subtitles_have_a_cue_for_each_turn_and_no_names(engine):
    take = engine.speak(SCRIPT, cast=CAST)
    assert (take.text, take.voice, take.style, take.notes) == (SCRIPT, "bella, michael", {}, ())
    assert subtitles(take.typed, ".srt") == (
        "1\n00:00:00,000 --> 00:00:00,800\nIt is $5,\n\n2\n00:00:01,300 --> 00:00:01,500\nHush.\n"
    )


def test_voice_tags_take_the_casts_names_before_those_of_the_voices(engine):
    text = '<voice name="Anna">One.</voice> <voice name="puck">Two.</voice> <voice name="emma">Three.</voice>'
    take = engine.speak(text, cast={"Anna": Voice("Me", ()), "Puck": Voice("You", ())})
    assert (take.voice, take.notes) == ("Me, You, emma", ())


def test_one_of_the_cast_with_no_line_is_noted(engine):
    (note,) = engine.speak("Anna - Hello.", cast={"Anna": "bella"}).notes
    assert "no line for Anna" in note


@pytest.mark.parametrize(
    "cast, message",
    [
        (["Anna"], "must be a mapping"),
        ({"Anna": "nobody"}, "no voice 'nobody'"),
        ({"Anna": None}, "gives Anna no voice"),
        ({"Anna": 3}, "must be text"),
        ({" ": "bella"}, "is empty"),
        ({"Anna": "bella", "ANNA": "puck"}, "twice"),
        ({"Anna": "bella"}, "direction for Anna.*pitch"),
    ],
)
def test_a_bad_cast_or_direction_is_refused_before_anything_is_spoken(engine, cast, message):
    with pytest.raises(StudioError, match=message):
        engine.stream("Anna (pitch=9): Hi.", cast=cast)
