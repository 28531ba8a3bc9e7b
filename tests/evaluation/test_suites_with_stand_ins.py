"""The suites that only call `Studio` and count. Stand-ins speak, judge and keep time, so every figure is known."""

import itertools
import shutil
import socket
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch

from studio.audio import SAMPLE_RATE
from studio.audio.files import read_audio, write_audio
from studio.audio.take import Take
from studio.cli import main
from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS
from studio.evaluation.harness import PLAIN_STYLE, Harness
from studio.evaluation.judges.acoustics import rms_db, top_band_db
from studio.evaluation.judges.learned import Judges
from studio.evaluation.suites import bandwidth, cold
from studio.systems import OutsideSource, Registry, System
from studio.systems.declarations import DECLARATIONS
from tests.fake_engine import FakeStudio

SENTENCES = ["The children walked home.", "Please close the kitchen window before you leave."]
TICK = 0.5  # seconds that everything takes


def on_cpu(**options):
    engine = FakeStudio(**options)
    engine.device = torch.device("cpu")
    return engine


def sine(hertz, seconds):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE)).astype(np.float32)


def column(table, name):
    return [row.get(name) for row in table.rows]


@pytest.fixture
def engine():
    return on_cpu()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    ticking = SimpleNamespace(perf_counter=itertools.count(step=TICK).__next__)
    monkeypatch.setattr("studio.evaluation.harness.time", ticking)
    monkeypatch.setattr("studio.evaluation.suites.speed.time", ticking)


@pytest.fixture(autouse=True)
def embeddings(monkeypatch):
    """Every take has a cosine of 0.6 to every recording."""

    def embed(judges, sounds):
        return np.array([[0.6, 0.8] if isinstance(sound, Take) else [1.0, 0.0] for sound in sounds])

    monkeypatch.setattr(Judges, "embed", embed)


@pytest.fixture
def voices(tmp_path):
    """One speaker, with two clean clips of 4 s, their noisy copies, and a judge clip."""
    noise = np.random.default_rng(0).normal(0, 0.01, 4 * SAMPLE_RATE).astype(np.float32)
    clips = {"clean": [sine(200, 4)] * 2, "noisy": [sine(200, 4) + noise] * 2, "judge": [sine(220, 4)]}
    rows = ["file,speaker,role,text"]
    for role, sounds in clips.items():
        for number, audio in enumerate(sounds):
            write_audio(tmp_path / f"{role}{number}.wav", audio)
            rows.append(f"{role}{number}.wav,anna,{role},Hello.")
    (tmp_path / "clips.csv").write_text("\n".join(rows))
    return tmp_path


@pytest.fixture
def adaptations(engine, monkeypatch):
    """The clips and the options of each call of `adapt`."""
    calls = []
    adapt = engine.adapt

    def recorded(clips, *transcripts, **options):
        calls.append((clips, options))
        return adapt(clips, *transcripts, **options)

    monkeypatch.setattr(engine, "adapt", recorded)
    return calls


def snr_db(clip):
    speech = sine(200, 4)
    part = speech * (speech @ clip.audio) / (speech @ speech)
    return round(rms_db(part) - rms_db(clip.audio - part))


def test_speech_pools_errors_and_gives_each_voice_its_own_sentences(engine, measure):
    overall, mos, wer = measure("speech", Harness(engine, SENTENCES, ["stable-tts", "pl-tts"]))
    short, long = (engine.speak(text).seconds for text in SENTENCES)
    assert column(overall, "WER %") == [16.7, 16.7]  # 2 words of 12
    assert overall.rows[0]["Predicted MOS"] == pytest.approx((short + long) / 2, abs=0.005)
    assert overall.rows[0]["RTF"] == round(2 * TICK / (short + long), 4)
    assert overall.note.startswith("2 sentences of 12 words") and f". PL-TTS is told “{PLAIN_STYLE}”" in overall.note
    assert wer.rows[0] == {"System": "Stable-TTS", "heart": 25.0, "bella": 12.5}
    assert mos.rows[0]["bella"] == round(long, 2)
    assert mos.rows[0]["Furthest from mean"] == 0.4  # half of four words


class Hummer(OutsideSource):
    """Hums each sentence at 200 Hz, with a pause between them. A question ends a fifth higher."""

    takes = frozenset()
    languages = ("en",)

    def weights(self, language):
        return "a" * 64

    def speak(self, text):
        pieces = [sine(200, 0.3)]
        for _ in range(text.count(". ") + text.count("? ") + text.count("! ")):
            pieces += [sine(0, 0.3), sine(200, 0.3)]
        if text.endswith("?"):
            pieces.append(sine(300, 0.3))
        return np.concatenate(pieces), SAMPLE_RATE


def test_robustness_finds_abrupt_ends_rises_and_pauses(measure):
    engine = on_cpu(systems=Registry([System("hummer", Hummer(), "Hummer")]))
    words, questions, paragraphs = measure("robustness", Harness(engine, SENTENCES, ["hummer"], limit=2))
    assert (words.rows[0]["WER %"], words.rows[0]["Cut short %"]) == (100, 100)
    assert (questions.rows[0]["Median rise, semitones"], questions.rows[0]["At least 2, %"]) == (7, 100)
    (row,) = paragraphs.rows
    assert (row["Skipped"], row["Added"], row["Misheard"]) == (2, 0, 0)
    assert row["Pauses"] == row["Sentence breaks"] > 20


def test_editing_counts_the_new_words_that_are_heard(engine, measure, voices, monkeypatch):
    heard = ["We painted the kitchen door green.", "We painted the garden door green."]
    monkeypatch.setattr(Judges, "transcribe", lambda *_: heard)
    (table,) = measure("editing", Harness(engine, SENTENCES, voices=voices, limit=2))
    first, second = (step["text"] for step in engine.steps("edit"))
    assert "yellow" in first and "the garden" in second
    (row,) = table.rows
    assert (row["Edits"], row["New words recognised %"], row["The originals'"], row["Median s"]) == (2, 50, 4, TICK)


def test_cloning_tries_each_condition_and_every_mel_system(engine, measure, voices, adaptations):
    harness = Harness(engine, SENTENCES, voices=voices, limit=1)
    conditions, others, styled = measure("cloning", harness)
    asked = [(snr_db(clips[0]) < 30, options) for clips, options in adaptations]
    assert asked == [(False, {"steps": 0}), (False, {}), (True, {"steps": 0}), (True, {})]
    assert column(conditions, "Similarity") == [0.6] * 5 + [1.0] * 2
    assert column(conditions, "WER %") == [25.0] * 5 + [None] * 2
    assert [step["prompt"] == "own" for step in engine.steps("speak")[:5]] == [False] * 4 + [True]
    assert column(others, "System") == ["PL-TTS", "GST-BERT-TTS"]
    assert [step["style"] for step in engine.steps("speak")[-2:]] == column(styled, "Style")[1:]
    assert set(harness.weights) == {"Stable-TTS", "PL-TTS", "GST-BERT-TTS", "cleaner", "extender"}


def test_the_top_band_is_measured_against_the_speakers_own(engine, measure, voices, adaptations):
    harness = partial(Harness, engine, SENTENCES, ["stable-tts"], voices=voices, limit=1)
    with pytest.raises(StudioError, match="anna has no top band"):
        bandwidth.measure(harness())
    hiss = np.random.default_rng(0).normal(0, 0.05, 4 * SAMPLE_RATE).astype(np.float32)
    for name in ("clean0", "clean1", "judge0"):
        write_audio(voices / f"{name}.wav", sine(200, 4) + hiss)
    band, cleaner = measure("cloning-band", harness())
    assert [clips[0].sample_rate for clips, _ in adaptations] == [SAMPLE_RATE, 8000]
    said = top_band_db([engine.speak(SENTENCES[0], voice=engine.adapt(adaptations[0][0]))])
    assert band.rows[0]["Mean dB"] == pytest.approx(said, abs=0.3)  # hiss is as loud in one band as in another
    assert np.ptp(column(cleaner, "Mean dB")) <= 0.1  # the stand-in only halves the sound


def test_each_ablation_of_cloning_changes_what_it_names(engine, measure, voices, adaptations):
    harness = Harness(engine, SENTENCES, voices=voices, limit=1)
    measure("cloning-prior", harness)
    assert [options for _, options in adaptations] == [{"clean": False}, {"clean": False, "steps": 0}]
    switches = [(step["prior_preservation"], step["prosody_model"]) for step in engine.steps("speak")]
    assert switches == [(None, None), (None, None), (False, None), (None, False)]
    adaptations.clear()
    (table,) = measure("cloning-clips", harness)
    assert [len(clips) for clips, _ in adaptations] == [1, 2]
    assert column(table, "Condition") == ["1 clip", "2 clips"] and "only 2" in table.note
    adaptations.clear()
    measure("cloning-noise", harness)
    assert [snr_db(clips[0]) for clips, _ in adaptations] == [20, 10, 0]


def test_prompting_gives_both_systems_one_clean_clip(engine, measure, voices, adaptations):
    (table,) = measure("prompting", Harness(engine, SENTENCES, voices=voices, limit=1))
    (((clip,), options),) = adaptations
    assert snr_db(clip) > 40 and options == {"steps": 0}
    assert [step["model"] for step in engine.steps("speak")] == ["e3-tts", "stable-tts"]
    assert column(table, "Similarity") == [0.6, 0.6]


def test_sentences_are_timed_in_each_system_a_cloned_voice_and_japanese(engine, measure, adaptations):
    single, doubled = measure("sentences", Harness(engine, SENTENCES, ["stable-tts", "gst-bert-tts"]))
    systems = ["Stable-TTS", "GST-BERT-TTS"]
    assert column(single, "System") == [*systems, "Stable-TTS, in a cloned voice", "GST-BERT-TTS, in Japanese"]
    assert column(doubled, "System") == systems
    assert [len(clips) for clips, _ in adaptations] == [1]
    assert "妹は毎朝早く駅まで歩いて行きます。" in [step["text"] for step in engine.steps("speak")]
    both = engine.speak("The children walked home, and please close the kitchen window before you leave.")
    assert (doubled.rows[0]["RTF"], doubled.rows[0]["Median ms"]) == (round(TICK / both.seconds, 4), 500)


def test_a_long_text_is_timed_to_its_first_sentence_and_its_last(engine, measure):
    (table,) = measure("long", Harness(engine, SENTENCES, ["stable-tts"], limit=3))
    seconds = engine.speak(" ".join([*SENTENCES, SENTENCES[0]])).seconds
    assert table.title == "101 characters, streamed"
    assert (table.rows[0]["First sound s"], table.rows[0]["RTF"]) == (TICK, round(3 * TICK / seconds, 4))


def test_no_job_is_timed_on_a_text_that_a_cache_could_hold(engine, measure, adaptations):
    (table,) = measure("jobs", Harness(engine, SENTENCES, limit=1))
    assert column(table, "Warm s") == [TICK] * 10
    boats = [step for step in engine.steps("speak") if "boats" in step["text"]]
    assert len({(step["model"], step["text"]) for step in boats}) == len(boats) == 2 * (len(DECLARATIONS) + 2)
    assert [step["features"] for step in engine.steps("resynthesize")] == ["ssl", "ssl", "mel", "mel"]
    assert [options for _, options in adaptations] == [{"steps": 0}, {"steps": 0}, {}]


def test_busy_programs_run_while_it_measures_and_not_afterwards(engine, measure, monkeypatch):
    def children():
        return len(psutil.Process().children())

    before = children()
    running = []
    monkeypatch.setattr(engine, "forget_voices", lambda: running.append(children() - before))
    (table,) = measure("busy", Harness(engine, SENTENCES))
    assert running == column(table, "Busy processes") == [1, 2] and children() == before
    seconds = sum(engine.speak(text).seconds for text in SENTENCES)
    assert table.rows[0]["Stable-TTS's RTF"] == round(2 * TICK / seconds, 4)


def test_a_new_model_joins_the_suites_by_its_declaration(measure, voices, tmp_path, monkeypatch):
    declaration = replace(DECLARATIONS["pl-tts"], name="my-tts", title="My TTS")
    monkeypatch.setitem(DECLARATIONS, "my-tts", declaration)
    checkpoints = tmp_path / "checkpoints"
    shutil.copytree(CHECKPOINTS, checkpoints, copy_function=lambda source, target: Path(target).symlink_to(source))
    (checkpoints / "my-tts").symlink_to(CHECKPOINTS / "pl-tts")
    harness = Harness(on_cpu(checkpoints=checkpoints), SENTENCES, ["my-tts"], voices=voices, limit=1)
    for suite in ("speech", "long", "cloning", "jobs"):
        harness.studio.reset()
        measure(suite, harness)
        assert "My TTS" in harness.weights
        styles = {step["style"] for step in harness.studio.steps("speak") if step["model"] == "my-tts"}
        assert styles == {None if suite == "cloning" else PLAIN_STYLE}


def test_the_cold_commands_are_ones_that_the_studio_takes(engine, measure, monkeypatch):
    parsed = {}

    def note(args):
        parsed[args.command] = args
        if args.command == "resynthesize":
            (recording,) = (value for value in vars(args).values() if str(value).endswith("in.wav"))
            assert read_audio(recording).seconds == 2

    def run(name, arguments, home, port=None, program=None):
        if not program and arguments != ["--help"]:
            monkeypatch.setattr(f"studio.cli.{arguments[0]}.run", note)
            assert main(arguments) == 0
        return {"Command": name}

    monkeypatch.setattr(cold, "run", run)
    measure("cold", Harness(engine, SENTENCES, limit=2))
    assert list(parsed) == ["say", "resynthesize", "serve"]


def test_a_cold_run_reports_peak_memory_or_the_failure(tmp_path, monkeypatch):
    """The program holds its memory until it has been looked at."""
    program = "import os; held = b'x' * 100_000_000; open('held', 'w')\nwhile os.path.exists('held'): pass"
    monkeypatch.chdir(tmp_path)
    memory_info = psutil.Process.memory_info

    def look(process):
        is_held = Path("held").exists()
        found = memory_info(process)
        if is_held:
            Path("held").unlink()
        return found

    monkeypatch.setattr(psutil.Process, "memory_info", look)
    row = cold.run("Holding", [program], tmp_path, program=["-c"])
    assert row["Peak GB"] == pytest.approx(0.11, abs=0.02)
    with pytest.raises(StudioError, match="It said: No good"):
        cold.run("Failing", ["exit('No good')"], tmp_path, program=["-c"])


def test_a_cold_server_is_stopped_once_its_page_is_up(tmp_path, monkeypatch):
    monkeypatch.setattr(cold, "SETTLE_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [str(port), "--bind", "127.0.0.1", "--directory", str(tmp_path)]
    cold.run("Serving", arguments, tmp_path, port=port, program=["-m", "http.server"])
    assert '"GET / HTTP/1.1" 200' in (tmp_path / "log").read_text()
    assert not cold._page_is_up(port)
