"""PL-TTS's six axes, measured on the audio, and what it says of a style."""

import math
import random

import numpy as np
import pytest
import torch

from studio import StudioError
from studio.audio.pitch import track_pitch
from studio.audio.take import Take
from studio.evaluation.judges.axes import Acoustics, amounts
from studio.models.pl_tts.understanding import voiced_or_whispered
from studio.nn.prosody import to_pitch
from studio.systems.style import AXES, EMOTIONS, Style, parse_style, style_text
from studio.training.manner import with_effort_and_size

TEXT = "We followed the old road until evening, and found a village."


@pytest.fixture(scope="module")
def plain(studio):
    return studio.speak(TEXT, "pl-tts")


def heard(take, plain):
    return amounts(Acoustics.of(take), Acoustics.of(plain))


def test_values_survive_their_way_through_text():
    rng = random.Random(0)
    for _ in range(200):
        values = {axis: round(rng.uniform(-1.35, 1.35), 2) for axis in rng.sample(AXES, rng.randint(1, 6))}
        description = rng.choice(["", "A calm voice.", "froh, 2x"])
        gender = rng.choice([None, "male"])
        text = style_text({**values, "description": description, "gender": gender})
        assert parse_style(text) == Style(description, values, gender)
    assert parse_style("Pitch = −0,5; SPEED=1.") == Style("", {"pitch": -0.5, "speed": 1})


@pytest.mark.parametrize("text", ["pitch=2", "pitch=high", "pitch=nan", "pich=1", "gender=robot", "speed=", "sad=-1"])
def test_a_wrong_value_is_refused(text):
    with pytest.raises(StudioError, match="style"):
        parse_style(text)


@pytest.mark.parametrize("axis", AXES)
def test_each_axis_moves_the_sound_its_own_way(axis, studio, plain):
    low, high = (heard(studio.speak(TEXT, style={axis: amount}), plain)[axis] for amount in (-1, 1))
    assert low < -0.5 and high > 0.5


@pytest.mark.parametrize(("effort", "size"), [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
def test_effort_and_size_are_put_on_speech_as_asked(effort, size, plain):
    audio = plain.audio[: len(plain.audio) // 240 * 240]
    log_f0, voiced = (torch.tensor(x)[None] for x in track_pitch(audio))
    asked = torch.tensor([effort, size], dtype=torch.float32).view(2, 1, 1, 1)
    found = heard(
        Take(with_effort_and_size(torch.tensor(audio)[None], to_pitch(log_f0), voiced, *asked)[0].numpy()), plain
    )
    assert (found["effort"], found["size"], found["pitch"]) == pytest.approx((effort, size, 0), abs=0.35)


@pytest.mark.parametrize("style", ["effort=-1", "a tender lullaby voice"])
def test_a_gentle_style_is_voiced(style, studio, plain):
    assert Acoustics.of(studio.speak(TEXT, style=style)).periodicity > 0.9 * Acoustics.of(plain).periodicity


def test_words_give_no_half_whisper():
    assert [voiced_or_whispered(effort) for effort in (0.5, -0.9, -1.05, -1.15)] == [0.5, -0.9, -1, -1.3]


def test_a_whisper_has_no_voicing(studio):
    assert Acoustics.of(studio.speak(TEXT, style="whispering")).voiced_share < 0.1


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("cheerful", {"pitch": "high", "liveliness": "lively"}),
        ("a child", {"pitch": "high", "size": "small"}),
        ("half speed", {"speed": "slow"}),
        ("Ein Mann, langsam und leise", {"gender": "male", "speed": "slow", "volume": "quiet"}),
        ("sad, speed=1", {"liveliness": "flat", "speed": "fast"}),
    ],
)
def test_everyday_styles_are_understood(style, expected, studio):
    take = studio.speak("Hi.", style=style)
    assert {name: take.style[name].value for name in expected} == expected


@pytest.mark.parametrize(
    ("style", "voice", "note"),
    [
        ("British", "emma", "British voice emma"),
        ("a British man", "george", "British voice george"),
        ("slowly, with an Irish accent", "heart", "cannot give an accent. The rest"),
        ("singing", "heart", "cannot give singing"),
        ("slowly, invoice 4471", "heart", "partly understood: “invoice 4471”"),
    ],
)
def test_what_was_not_given_is_said(style, voice, note, studio):
    take = studio.speak("Hi.", style=style)
    assert take.voice == voice and note in " ".join(take.notes)


def test_words_that_say_nothing_of_a_voice_change_nothing(studio, plain):
    take = studio.speak(TEXT, "pl-tts", style="the train timetable for Tuesday")
    assert np.array_equal(take.audio, plain.audio) and "style" not in take.inputs and "Nothing" in take.notes[0]


def test_packed_descriptions_are_read_as_if_alone(studio):
    reader = studio.system("pl-tts").understand
    descriptions = ["very loud", "a sleepy giant", "fast"]
    with torch.no_grad():
        for together, description in zip(reader.read(descriptions), descriptions, strict=True):
            (alone,) = reader.read([description])
            assert all(math.isclose(together[axis].amount, alone[axis].amount, abs_tol=0.05) for axis in AXES)


def test_a_cloned_voice_takes_a_style(studio):
    clip = studio.speak(f"{TEXT} {TEXT}", voice="george")
    voice = studio.adapt([clip], [f"{TEXT} {TEXT}"], steps=5, name="Ann")
    slow, fast = (studio.speak(TEXT, voice=voice, style=style) for style in ("slowly", "quickly"))
    assert (slow.model, slow.voice, slow.inputs) == ("pl-tts", "Ann", ("text", "voice", "style"))
    assert slow.seconds > 1.3 * fast.seconds
    happy = studio.speak(TEXT, voice=voice, style="happy=1")
    assert Acoustics.of(happy).semitones > Acoustics.of(clip).semitones + 2
    assert Acoustics.of(slow).semitones == pytest.approx(Acoustics.of(clip).semitones, abs=1.5)


def test_an_emotion_is_read_from_words_and_no_other_is_named(studio):
    for style, emotion in {"furious": "angry", "overjoyed": "happy", "heartbroken": "sad", "scared": "afraid"}.items():
        assert studio.speak("Hi.", style=style).style.keys() & EMOTIONS == {emotion}
    assert not studio.speak("Hi.", style="slowly").style.keys() & EMOTIONS


def test_anger_is_higher_and_brighter_by_its_amount(studio, plain):
    some, full = (heard(studio.speak(TEXT, style=f"angry={amount}"), plain) for amount in (0.5, 1))
    assert 0.3 < some["pitch"] < full["pitch"] and 0.1 < some["effort"] < full["effort"]


def test_the_bert_baseline_reads_a_style_too(studio):
    take = studio.speak("Hi.", "pl-tts-bert", style="A man, slowly.")
    assert (take.voice, take.style["speed"].value) == ("michael", "slow")
