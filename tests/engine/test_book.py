"""`say` on a book. The engine is the fake one, and the limits are lowered so that a few lines make a book."""

import os
import wave
from pathlib import Path

import numpy as np
import pytest
import soundfile
from filelock import FileLock

from studio.audio.spool import wav_header
from studio.cli import main, making
from studio.core.errors import StudioError
from tests.fake_engine import FakeStudio

BOOK = "".join(f"Anna: This is the start of page {page}.\nBen: And here it ends.\n" for page in range(1, 7))
CAST = {"Anna": "bella", "Ben": "michael"}


@pytest.fixture
def engine(monkeypatch, tmp_path):
    engine = FakeStudio()
    monkeypatch.setattr(making, "open_studio", lambda _: engine)
    monkeypatch.setattr("studio.text.MAX_CHARACTERS", 100)
    monkeypatch.setattr("studio.text.sections._SHORTEST", 50)
    monkeypatch.chdir(tmp_path)
    Path("book.txt").write_text(BOOK)
    return engine


def say(output="book.wav", *options):
    cast = [f"{name}={voice}" for name, voice in CAST.items()]
    return main(["say", "--file", "book.txt", "-o", output, "--subtitles", "book.srt", *options, "--cast", *cast])


def assert_whole(engine):
    take = engine.speak(Path("book.txt").read_text(), cast=CAST)
    assert sorted(os.listdir()) == ["book.srt", "book.txt", "book.wav"]
    assert Path("book.srt").read_text() == take.save("whole.srt").read_text()
    assert np.array_equal(soundfile.read("book.wav")[0], soundfile.read(take.save("whole.wav"))[0])


def test_a_book_has_the_sound_and_subtitles_of_one_take(engine, capsys):
    assert say() == 0
    assert_whole(engine)
    assert "part 3 of 6" in capsys.readouterr().err
    with wave.open("book.wav") as file:
        assert file.getnframes() == soundfile.info("whole.wav").frames


@pytest.mark.parametrize("suffix", [".mp3", ".ogg", ".flac"])
def test_other_formats_are_as_long(engine, suffix):
    assert say(f"book{suffix}") == 0
    assert soundfile.info(f"book{suffix}").duration == pytest.approx(engine.speak(BOOK, cast=CAST).seconds, abs=0.1)
    assert len(os.listdir()) == 3


@pytest.mark.parametrize("failure, status", [(StudioError("Out of memory."), 2), (KeyboardInterrupt(), 130)])
def test_a_reading_that_breaks_off_is_kept_and_carried_on(engine, capsys, failure, status):
    Path("book.wav").write_text("an older reading")
    engine.fail("speak", failure, text="This is the start of page 4.")
    assert say() == status
    assert "Run the same command" in capsys.readouterr().err
    assert Path("book.wav").read_text() == "an older reading"
    assert soundfile.info("book.wav.unfinished.wav").duration == pytest.approx(3 * 3.2)
    assert Path("book.wav.unfinished.srt").read_text().count("-->") == 6

    engine.reset()
    assert say("book.wav", "--seed", "1") == 2
    assert "other settings" in capsys.readouterr().err
    for name in ("book.wav.unfinished.wav", "book.wav.unfinished.jsonl"):  # as if killed while writing
        with open(name, "ab") as file:
            file.write(b'{"digest": "half')
    Path("book.txt").write_text(BOOK.replace("page 6", "the last page"))
    assert say() == 0
    assert engine.steps("speak")[0]["text"] == "This is the start of page 4."
    assert_whole(engine)


def test_a_fault_on_the_last_page_is_found_first(engine, capsys):
    Path("book.txt").write_text(BOOK + "Anna: <emphasis>Oh.")
    assert say() == 2
    assert "starts on line 10" in capsys.readouterr().err
    assert not engine.steps("speak") and os.listdir() == ["book.txt"]


def test_a_direction_on_the_last_page_picks_the_system_for_all(engine):
    Path("book.txt").write_text(BOOK + "Anna (slow): Oh.")
    assert say() == 0
    assert {step["model"] for step in engine.steps("speak")} == {"pl-tts"}


def test_two_readings_cannot_share_a_file(engine, capsys):
    with FileLock("book.wav.unfinished.lock"):
        assert say() == 2
    assert "Another reading" in capsys.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="the file would not be sparse")
def test_a_wav_file_can_pass_four_gigabytes(tmp_path):
    samples = 3 * 10**9
    path = tmp_path / "long.wav"
    path.write_bytes(wav_header(samples, 24_000))
    os.truncate(path, path.stat().st_size + 2 * samples)
    assert soundfile.info(path).frames == samples
    path.unlink()
