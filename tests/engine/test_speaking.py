import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from studio import Studio, StudioError
from studio.audio.level import SPEECH_DB, speech_db
from studio.cli import main
from studio.core.paths import CHECKPOINTS
from studio.engine.editing import spoken_words

TEXT = "Please bring the small red basket into the kitchen."


@pytest.mark.parametrize("model", Studio.models)
def test_a_recogniser_understands_the_shipped_weights(studio, model):
    take = studio.speak(TEXT, model, "sarah")
    assert (take.audio.dtype, take.sample_rate, take.model) == (np.float32, 24000, model)
    assert speech_db(take.audio) == pytest.approx(SPEECH_DB, abs=0.3)
    heard = studio.transcribe(take).lower()
    assert sum(word.strip(".").lower() in heard for word in spoken_words(TEXT)) >= 8, heard


def test_a_seed_gives_the_same_audio_whatever_else_runs(studio):
    def speak(model, seed=3):
        torch.manual_seed(np.random.randint(1000))
        return studio.speak("Good evening.", model, "puck", seed=seed).audio

    alone = [speak(model) for model in studio.models]
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(a, b) for a, b in zip(alone, pool.map(speak, studio.models), strict=True))
    assert not np.array_equal(alone[0], speak(studio.models[0], seed=4))


def test_a_long_sentence_is_spoken_whole_and_streams_the_same(studio):
    text = " and ".join(["we walked along the river"] * 30)
    pieces = list(studio.stream(text))
    assert " ".join(piece.text for piece in pieces).count("river") == 30
    assert np.array_equal(np.concatenate([piece.audio for piece in pieces]), studio.speak(text).audio)


def test_a_question_rises(studio, pitch_of):
    question, statement = (studio.speak("You are coming home" + mark, voice="sarah") for mark in "?.")
    assert pitch_of(question, question.seconds - 0.4) > pitch_of(statement, statement.seconds - 0.4) + 2


def test_another_prompt_changes_the_prosody(studio):
    own, other = (studio.speak(TEXT, prompt=prompt) for prompt in (None, "george"))
    assert max(abs(a.end - b.end) for a, b in zip(own.words, other.words, strict=True)) >= 0.03


def test_a_style_is_heard(studio, pitch_of):
    one = studio.speak(TEXT, "pl-tts", style="A man with a deep voice, speaking slowly and quietly.")
    other = studio.speak(TEXT, "pl-tts", "michael", "loud, fast, high pitch")
    assert [one.style[name].value for name in ("gender", "pitch", "speed", "volume")] == [
        "male",
        "low",
        "slow",
        "quiet",
    ]
    assert (one.voice, other.voice, other.inputs) == ("michael", "michael", ("text", "voice", "style"))
    assert "male voice" in one.notes[0] and "voice" not in one.inputs
    assert pitch_of(other) - pitch_of(one) > 4
    assert one.seconds > 1.35 * other.seconds
    assert speech_db(other.audio) - speech_db(one.audio) > 8 and np.abs(other.audio).max() < 1


def test_a_style_that_says_nothing_changes_nothing(studio):
    take = studio.speak("Hi.", "pl-tts", style="The recipe needs two eggs.")
    assert "Nothing in the style" in take.notes[0]
    assert np.array_equal(take.audio, studio.speak("Hi.", "pl-tts").audio)


def test_editing_one_word_of_a_plan(studio, pitch_of):
    plan = studio.prosody(TEXT, "sarah")
    plain = studio.speak(plan)
    raised = studio.speak(plan.edit(word=3, semitones=3, decibels=6))
    for index, change in ((1, 0), (3, 3), (5, 0)):
        start = plan.words[index].start
        end = plan.words[index].start + plan.words[index].seconds
        assert pitch_of(raised, start, end) - pitch_of(plain, start, end) == pytest.approx(change, abs=0.5)
        before, after = (take.audio[int(24000 * start) : int(24000 * end)].std() for take in (plain, raised))
        assert 20 * np.log10(after / before) == pytest.approx(2 * change, abs=1.5)
    longer = plan.edit(3, stretch=2)
    assert longer.words[3].seconds > 1.5 * plan.words[3].seconds and studio.speak(longer).seconds > plain.seconds
    with pytest.raises(StudioError, match="0 to 8"):
        plan.edit(9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": " "}, "empty"),
        ({"model": "piper"}, "stable-tts, pl-tts"),
        ({"voice": "nobody"}, "heart, bella"),
        ({"seed": 1.5}, "whole number"),
        ({"steps": 0}, "from 1"),
        ({"speed": 5}, "from 0.25 to 4"),
        ({"speed": float("nan")}, "from 0.25 to 4"),
        ({"predictor": "guess"}, "bert, adaptor"),
        ({"style": {"pich": 1}}, "gender, pitch"),
        ({"style": "loud " * 200}, "limit is 500"),
    ],
)
def test_bad_arguments_name_the_mend(studio, options, message):
    with pytest.raises(StudioError, match=message):
        studio.speak(**{"text": "Hi."} | options)


def test_a_damaged_checkpoint_leaves_the_other_systems(tmp_path):
    for name in ("pl-tts", "pl-tts-style", "wave-trainer-fit", "stable-tts"):
        shutil.copytree(CHECKPOINTS / name, tmp_path / name)
    (tmp_path / "stable-tts" / "model.safetensors").write_bytes(b"half a file")
    studio = Studio("cpu", tmp_path)
    with pytest.raises(StudioError, match="damaged"):
        studio.speak("Hi.")
    assert studio.speak("Hi.", "pl-tts").seconds > 0.2


def test_the_commands_give_what_python_gives(studio, tmp_path, capsys):
    expected = studio.speak("Hi there.", voice="emma", seed=5).save(tmp_path / "python.wav").read_bytes()
    (tmp_path / "text.txt").write_text("Hi there.\r\n", "utf-16")
    shared = ["--voice", "Emma", "--seed", "5", "--device", "cpu", "-o"]
    assert main(["say", "--file", str(tmp_path / "text.txt"), *shared, str(tmp_path / "say.wav")]) == 0
    assert main(["compare", "Hi there.", *shared, str(tmp_path), "--models", "stable-tts", "pl-tts"]) == 0
    assert (tmp_path / "say.wav").read_bytes() == (tmp_path / "stable-tts.wav").read_bytes() == expected
    assert main(["say", "...", "-o", str(tmp_path / "say.wav")]) == 2
    assert "tts-studio: " in capsys.readouterr().err
