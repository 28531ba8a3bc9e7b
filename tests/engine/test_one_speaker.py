"""A second speaker in a clone's clips, with the real models."""

import numpy as np

from studio import Voice
from studio.audio import SAMPLE_RATE
from studio.audio.files import read_audio, write_audio
from studio.cli import main

QUESTION = "And what does he do with all the milk that they give him every day?"


def test_an_interviewer_is_left_out_and_can_be_chosen_instead(studio, shared_models, clips, tmp_path, capsys):
    paths, (first, second) = clips
    before, after = (read_audio(path).audio for path in paths)
    question = studio.speak(QUESTION, "pl-tts", "heart")
    talk = write_audio(tmp_path / "talk.wav", np.concatenate([before, question.audio, after]))
    out = tmp_path / "voice.safetensors"
    command = ["adapt", str(talk), "--transcripts", f"{first} {QUESTION} {second}", "--steps", "0", "-o", str(out)]
    assert main(command) == 0
    printed = capsys.readouterr()
    assert "Someone other than the main speaker seems to talk" in printed.err
    voice = Voice.load(out)
    assert [clip.text for clip in voice.clips] == [f"{first} {second}"]
    assert voice.seconds <= (len(before) + len(after)) / SAMPLE_RATE + 0.2

    numbers = [line.split(".")[0].strip() for line in printed.out.splitlines() if "speaker 2" in line]
    assert main([*command, "--keep", *numbers]) == 0
    assert [clip.text for clip in Voice.load(out).clips] == [QUESTION]


def test_one_speaker_is_kept_whole(voice, clips):
    assert [clip.text for clip in voice.clips] == clips[1] and not voice.notes
