"""Every suite, once, on the least input. The recognisers and the quality judges have their own tests."""

import math
from dataclasses import replace

import numpy as np
import pytest

from studio.evaluation import QUALITY, SPEED, run
from studio.evaluation.harness import Harness
from studio.evaluation.judges import learned as judges
from studio.evaluation.suites import cold, speed
from studio.models.samples import aligner_of
from studio.models.utterances import cut_utterances
from studio.models.whisper import Whisper
from studio.training.corpora.store import Origin, write_corpus

SENTENCES = [
    "The children walked home along the river after school that day.",
    "Please close the kitchen window before you leave for the station.",
]
# In each suite's last table: a column, and the least and the most that its first figure may be.
EXPECTED = {
    "speech": ("RTF", 1e-4, 10),
    "robustness": ("Pauses", 10, 100),
    "style": ("Speed", 100, 100),
    "axes": ("Mean", 3, 9),
    "steering": ("Starts %", 60, 100),
    "editor": ("Median", 2.3, 3.7),
    "cloning": ("Seconds a sentence", 2, 6),
    "cloning-prior": ("Similarity", 0.6, 1),
    "cloning-clips": ("Similarity", 0.6, 1),
    "cloning-noise": ("Similarity", 0.6, 1),
    "prompting": ("Similarity", 0.5, 1),
    "editing": ("Edits", 1, 1),
    "speakers": ("Accuracy %", 100, 100),
    "vocoder": ("PESQ", 2.5, 4.7),
    "ssl": ("Mean MCD dB", 0.5, 6),
    "japanese": ("Measured at its new place %", 100, 100),
    "diffusion": ("Predicted MOS", 1, 5),
    "mechanisms": ("Gender %", 50, 100),
    "sentences": ("RTF", 1e-4, 10),
    "long": ("Audio s", 2, 6),
    "jobs": ("Warm s", 1e-3, 100),
    "busy": ("Fine-tuning s", 0.01, 100),
    "cold": ("Peak GB", 0.05, 3),
}


@pytest.fixture(scope="module")
def data(studio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    noise = np.random.default_rng(0)
    takes = [studio.speak(text, voice="george") for text in SENTENCES]
    for name, take in zip(("clean", "judge"), takes, strict=True):
        take.save(folder / f"{name}.wav")
    hiss = noise.normal(0, 0.005, len(takes[0].audio)).astype(np.float32)
    replace(takes[0], audio=takes[0].audio + hiss).save(folder / "noisy.wav")
    rows = [f"{role}.wav,1,{role},{SENTENCES[role == 'judge']}" for role in ("clean", "noisy", "judge")]
    (folder / "clips.csv").write_text("\n".join(["file,speaker,role,text", *rows]))
    (folder / "styles.txt").write_text("M_p-normal_s-slow_e-normal|A man speaks slowly.")
    label = "^-a-]-m-e-g-a-#-f-u-[-r-i-m-a-]-s-u-$"
    (folder / "japanese.tsv").write_text(f"text\tlabel\n雨が降ります。\t{label}\n", "utf-8")
    for voice in studio.system("gst-bert-tts", "ja").config.voices:
        noise.normal(0, 0.05, (510, 256)).astype(np.float32).tofile(folder / f"{voice.speaker}.bin")
    short = [studio.speak(text, voice="george") for text in ("The shop closes at noon.", "We walked home slowly.")]
    said = [u for take in short for u in cut_utterances(aligner_of(studio._loader), take.audio, take.text)]
    write_corpus(folder / "corpus", [(Origin("bm_george", True), utterance) for utterance in said])
    files = {"styles": "styles.txt", "japanese": "japanese.tsv", "corpus": "corpus", "voices": "", "kokoro_voices": ""}
    return {option: folder / name for option, name in files.items()}


def transcribe_once(whisper, audio, known={}, transcribe=Whisper.transcribe):  # noqa: B006
    """The clips are the same few sentences, which their lengths tell apart."""
    if len(audio) not in known:
        known[len(audio)] = transcribe(whisper, audio)
    return known[len(audio)]


@pytest.fixture
def quick(studio, monkeypatch):
    monkeypatch.setattr(judges.Judges, "transcribe", lambda _, sounds: [getattr(s, "text", "-") for s in sounds])
    monkeypatch.setattr(judges.Judges, "mos", lambda _, sounds: [3 + s.audio.std().item() for s in sounds])
    monkeypatch.setattr("studio.evaluation.suites.japanese.WHISPER", judges.WHISPER)
    monkeypatch.setattr("studio.evaluation.suites.japanese.MINIMAL_PAIRS", [[("雨", 1), ("飴", 0)]])
    monkeypatch.setattr("studio.engine.studio.DEFAULT_STEPS", 2)
    monkeypatch.setattr("studio.evaluation.suites.mechanisms.ModelLoader", lambda *_: studio._loader)
    monkeypatch.setattr(Whisper, "transcribe", transcribe_once)
    monkeypatch.setattr(speed, "CLIPS_SECONDS", 9)
    monkeypatch.setattr(cold, "SETTLE_SECONDS", 0)


@pytest.mark.parametrize("name", QUALITY | SPEED)
def test_a_suite_gives_its_tables(studio, data, quick, name):
    harness = Harness(studio, SENTENCES, ["stable-tts"], limit=2 if name == "mechanisms" else 1, **data)
    tables = run._measure(harness, (QUALITY | SPEED)[name])
    figures = [cell for table in tables for row in table.rows for cell in row.values() if not isinstance(cell, str)]
    assert all(map(math.isfinite, figures)) and harness.weights and not harness.failures
    column, least, most = EXPECTED[name]
    assert least <= tables[-1].rows[0][column] <= most
