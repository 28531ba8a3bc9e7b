import io
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from studio import Take, Voice
from studio.audio.subtitles import TypedWord
from studio.cli import main, making

DIALOGUE = (
    '<speak><break time="1s"/>It is $5. <voice name="George">Really?</voice> <voice name="Bob">Yes.</voice></speak>'
)


@pytest.fixture
def command(studio, monkeypatch, tmp_path):
    """The command line, on the studio that is loaded already."""
    monkeypatch.setattr(making, "open_studio", lambda _: studio)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: main([str(argument) for argument in arguments])


def test_python_and_say_pick_the_model_that_takes_a_style(studio, command, tmp_path):
    take = studio.speak("Hi.", style={"pitch": 1})
    assert (take.model, take.inputs, take.style["pitch"].amount) == ("pl-tts", ("text", "voice", "style"), 1)
    assert command("say", "Hi.", "--style", "pitch=1", "-o", "new/say.wav") == 0
    assert (tmp_path / "new" / "say.wav").read_bytes() == take.save(tmp_path / "python.wav").read_bytes()


def test_a_cloned_voice_with_a_style_gets_both(studio, voice):
    take = studio.speak("Hi.", voice=voice, style="speed=-1")
    assert (take.model, take.voice, take.inputs) == ("pl-tts", "Neighbour", ("text", "voice", "style"))


def test_whatever_a_named_model_sets_aside_gets_a_note(studio):
    marked = '<speak><emphasis>Big</emphasis> <phoneme ph="ˈnaɪki">Nike</phoneme>.</speak>'
    take = studio.speak(marked, "e3-tts", style="slowly", iterations=2, prompt="emma", predictor="bert")
    subjects = ("style", "iterations", "prompt", "predictor", "single words", "IPA")
    assert [subject in note for subject, note in zip(subjects, take.notes, strict=True)] == [True] * 6
    assert take.inputs == ("text", "voice")


def test_speed_scales_the_words_and_the_pauses(studio):
    text = '<speak>Here is one sentence.<break time="2s"/>Here is another.</speak>'
    plain = studio.speak(text)
    fast = studio.speak(text, speed=2)
    assert fast.seconds == pytest.approx(plain.seconds / 2, rel=0.05) and "speed" in fast.inputs
    assert fast.words[4].start == pytest.approx(plain.words[4].start / 2, rel=0.05)


def test_a_dialogue_changes_voice_and_times_each_word(studio):
    take = studio.speak(DIALOGUE, voice="emma")
    assert [piece.voice for piece in studio.stream(DIALOGUE, voice="emma")] == ["emma", "george", "emma"]
    assert (take.voice, take.text, take.spoken) == ("emma, george", DIALOGUE, "It is five dollars. Really? Yes.")
    assert len(take.notes) == 1 and "'Bob'" in take.notes[0]
    assert [word.text for word in take.words] == take.spoken.split()
    assert 1 <= take.words[0].start < 1.3 and take.words[-1].end <= take.seconds
    assert all(a.start < a.end <= b.start + 1e-6 for a, b in pairwise(take.words))
    assert all(take.audio[int(24000 * word.start) : int(24000 * word.end)].std() > 0.01 for word in take.words)


def test_subtitles_show_what_was_typed_at_the_times_of_what_was_said(studio, tmp_path):
    text = "What is Plan A for the GPU?"
    for take in (studio.speak(text), studio.speak(studio.prosody(text).edit(7, semitones=2))):
        assert take.spoken == "What is Plan eigh for the jee pee yoo."
        assert take.save(tmp_path / "a.srt").read_text("utf-8").splitlines()[2:] == [text]
        assert (take.typed[-1].start, take.typed[-1].end) == (take.words[-3].start, take.words[-1].end)


def test_a_silent_word_takes_its_time_and_is_not_heard(studio):
    plain = studio.speak("One two three.")
    take = studio.speak('One <prosody volume="silent">two</prosody> three.')
    one, two, three = (take.audio[round(24000 * word.start) : round(24000 * word.end)] for word in take.words)
    assert take.seconds == plain.seconds and not two.any() and min(one.std(), three.std()) > 0.01
    assert not studio.speak('<prosody volume="silent">Hush now.</prosody>').audio.any()


def test_a_word_ends_with_its_sound_and_not_with_the_pause_after_it(studio):
    take = studio.speak("After lunch, we walked home.")
    for word in (take.words[1], take.words[-1]):
        assert take.audio[int(24000 * (word.end - 0.06)) : int(24000 * word.end)].std() > 0.002


def test_a_clone_that_speaks_for_an_unknown_voice_is_still_reported(studio, voice):
    take = studio.speak('<speak><voice name="Bob">Hi.</voice></speak>', "gst-bert-tts", voice)
    assert (take.voice, take.inputs) == ("Neighbour", ("text", "voice"))


def test_a_dialogue_gives_each_turn_its_voice_and_style_and_the_command_agrees(studio, voice, command, pitch_of):
    script = "Anna: Did you hear that?\nBen (pitch=-1): Keep your voice down.\nCy: It was me."
    cast = {"Anna": "bella", "Ben": "michael", "Cy": voice}
    anna, ben, cy = studio.stream(script, cast=cast)
    assert [(turn.model, turn.voice) for turn in (anna, ben, cy)] == [
        ("pl-tts", name) for name in ("bella", "michael", "Neighbour")
    ]
    assert ["style" in turn.inputs for turn in (anna, ben, cy)] == [False, True, False]
    assert pitch_of(anna) > pitch_of(ben) + 6

    file = voice.save("cy.safetensors")
    assert command("say", script, "--cast", "Anna=bella", "Ben=michael", "--cast", f"Cy={file}") == 0
    assert Path("speech.wav").read_bytes() == studio.speak(script, cast=cast).save("python.wav").read_bytes()


def test_a_calls_lexicon_lies_over_the_studios(studio, monkeypatch):
    monkeypatch.setattr(studio, "lexicon", studio.lexicon.of({"Qux": "cooks", "Zog": "dog"}))
    assert studio.speak("Qux and Zog.", lexicon={"zog": "frog"}).spoken.lower() == "cooks and frog."
    assert studio.prosody("Zog.").words[0].text.lower() == "dog."


def test_subtitles_are_cut_at_sentences_and_stay_text(tmp_path):
    words = [TypedWord("A", 0.1, 0.5), TypedWord("<b>.", 0.5, 1.2345), TypedWord("雨が", 3599.9996, 3601, gap="")]
    take = Take(np.zeros(1, np.float32), typed=(*words, TypedWord("好き。", 3601, 3602)))
    srt = "1\n00:00:00,100 --> 00:00:01,234\nA <b>.\n\n2\n01:00:00,000 --> 01:00:02,000\n雨が好き。\n"
    assert take.save(tmp_path / "a.SRT").read_text("utf-8") == srt
    vtt = "WEBVTT\n\n" + srt.replace(",", ".").replace("<b>", "&lt;b&gt;")
    assert take.save(tmp_path / "a.vtt").read_text("utf-8") == vtt
    long = replace(take, typed=tuple(TypedWord("word", at / 5, at / 5 + 0.2) for at in range(100)))
    cues = [cue.splitlines()[2:] for cue in long.save(tmp_path / "b.srt").read_text("utf-8").split("\n\n")]
    assert all(len(lines) <= 2 and max(map(len, lines)) <= 42 for lines in cues)
    assert sum(line.count("word") for lines in cues for line in lines) == 100


def test_say_fits_a_stale_voice_once_and_keeps_it(studio, voice, command, capsys):
    path = replace(voice, weights="0" * 64, steps=0, tensors={}).save("me.safetensors")
    for fits in (True, False):
        assert command("say", "Hi.", "--voice", path, "--subtitles", "hi.vtt") == 0
        assert ("fitted again" in capsys.readouterr().err) == fits
    kept = Voice.load(path)
    assert studio.refit(kept) is kept and (kept.name, kept.clips_identity) == (voice.name, voice.clips_identity)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["say", "Hi.", "-o", "hi.txt"], ".wav"),
        (["say", "--cast", "Anna=bella", "Anna: Hi."], "NAME=VOICE"),
        (["say", "Hi.", "--cast", "Anna=bella", "Anna=puck"], "twice"),
        (["say", "Hi.", "--subtitles", "hi.wav"], ".srt"),
        (["say", "--file", "in.srt", "-o", "in.srt"], "also an input"),
        (["compare", "Hi.", "-o", "in.srt"], "cannot be written"),
        (["compare", "Hi.", "--models", "nobody"], "stable-tts"),
        (["adapt", "a.wav", "-o", "."], "is a folder"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(monkeypatch, tmp_path, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(making, "open_studio", lambda _: pytest.fail("the studio was opened"))
    (tmp_path / "in.srt").write_text("Hi.")
    assert main(arguments) == 2 and message in capsys.readouterr().err


def test_messages_are_utf8_in_a_pipe_that_is_not(monkeypatch):
    monkeypatch.setattr("sys.stderr", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert main(["compare", "Hi.", "--models", "雨"]) == 2 and "雨".encode() in pipe.buffer.getvalue()
