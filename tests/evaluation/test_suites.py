"""The suites that measure the real models' sound or reach inside them, each once and on the least input."""

import numpy as np
import pytest

from studio import StudioError
from studio.audio.files import write_audio
from studio.evaluation.harness import Harness
from studio.evaluation.judges.learned import Judges
from studio.evaluation.suites import descriptions, emotions, japanese
from studio.models.samples import aligner_of
from studio.models.utterances import cut_utterances
from studio.models.whisper import Whisper
from studio.systems.style import UNIT_DB, UNIT_SEMITONES, UNIT_SIZE, UNIT_SPEED
from studio.training.corpora.store import Origin, write_corpus
from studio.training.descriptions.written import parse, written

SENTENCE = "We walked home slowly."
CLIPS = {
    "clean": "The children walked home along the river after school that day.",
    "judge": "The shop closes at noon.",
}


def by_label(table, column):
    """A column's figures, by the first cell of their rows."""
    return {next(iter(row.values())): row[column] for row in table.rows}


@pytest.fixture(scope="module")
def voices(studio, tmp_path_factory):
    """A man and a woman."""
    folder = tmp_path_factory.mktemp("voices")
    rows = ["file,speaker,role,text"]
    for voice in ("george", "heart"):
        for role, text in CLIPS.items():
            studio.speak(text, voice=voice).save(folder / f"{voice}-{role}.wav")
            rows.append(f"{voice}-{role}.wav,{voice},{role},{text}")
    (folder / "clips.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture
def harness(studio):
    def harness(limit=1, **data):
        return Harness(studio, [SENTENCE], ["stable-tts"], limit=limit, **data)

    return harness


def test_a_wording_is_judged_on_the_audio(measure, harness, tmp_path):
    styles = tmp_path / "styles.txt"
    styles.write_text("M_p-normal_s-slow_e-normal|A man speaks slowly.;A woman speaks slowly.")
    (plain,) = measure("style", harness(styles=styles))
    assert plain.note == "1 of the file's 2 wordings contradict their key."
    assert (plain.rows[0]["Count"], plain.rows[0]["Gender"], plain.rows[0]["Speed"]) == (1, 100, 100)


def test_unseen_descriptions_are_judged_on_the_audio(judged, harness, monkeypatch):
    lines = {"everyday.txt": "slowly", "moods.tsv": "very fast\ts3", "unrelated.txt": "invoice 4471"}
    monkeypatch.setattr(descriptions, "held_out", lambda name: [parse(lines[name])])
    quality, moods, unrelated = descriptions.measure(harness())
    assert quality.rows[0]["Predicted MOS"] == round(judged[0].seconds, 2)
    assert [row["Speed"] for row in moods.rows[:2]] == [100, 0]
    assert by_label(unrelated, "Unchanged sound %")["PL-TTS"] == 100


@pytest.mark.parametrize("name", ["everyday.txt", "moods.tsv", "unrelated.txt"])
def test_no_unseen_description_is_trained_on(name):
    trained = {row.text.lower() for row in written("train", "moods", "axes", "emotions", "wordings", "unrelated")}
    unseen = {row.text.lower() for row in descriptions.held_out(name)}
    assert len(unseen) == 100 and not unseen & trained


def test_the_judge_of_emotions_learns_from_ravdess(judged, harness, tmp_path):
    with pytest.raises(StudioError, match="RAVDESS"):
        emotions.measure(harness(ravdess=tmp_path))
    time = np.arange(4000) / 16_000
    for actor in (1, 2):
        for emotion in (1, 3, 4, 5, 6):
            tone = 0.1 * np.sin(2 * np.pi * (60 * 2**emotion + actor) * time)
            write_audio(tmp_path / f"03-01-0{emotion}-01-01-01-0{actor}.wav", tone.astype(np.float32), 16_000)
    named, quality = emotions.measure(harness(ravdess=tmp_path))
    assert "names 100.0% of 8 clips" in named.note
    assert quality.rows[1]["Sad"] > quality.rows[1]["Happy"]  # in seconds, here


def test_the_axes_have_the_size_of_their_units(measure, harness):
    quality, effects = measure("axes", harness())
    seconds = by_label(quality, "Predicted MOS")
    assert seconds["speed=1 (fast)"] < seconds["No style"] < seconds["speed=-1 (slow)"]
    voiced = by_label(quality, "Voiced %")
    assert voiced["“Whispering.”"] < voiced["No style"] / 4
    pitch, speed, volume, liveliness, size = by_label(effects, "Mean").values()
    # Each contrast spans two units.
    expected = (2 * UNIT_SEMITONES, UNIT_SPEED**2, 2 * UNIT_DB, UNIT_SIZE**2)
    assert (pitch, speed, volume, size) == pytest.approx(expected, rel=0.2)
    assert liveliness > 1.5


def test_steering_measures_the_speed_that_was_asked(measure, harness):
    speeds, times = measure("steering", harness())
    assert [row["Measured"] for row in speeds.rows] == pytest.approx([1, 0.5, 2], rel=0.1)
    assert [row["WER %"] for row in speeds.rows] == [25, 25, 25]
    assert times.rows[0]["Starts %"] >= 75


def test_the_editor_measures_each_edit_on_its_word_alone(measure, harness):
    (table,) = measure("editor", harness())
    assert [row["Median"] for row in table.rows] == pytest.approx([3, 0, 6, 0, 1.5], abs=0.4)


def test_speakers_are_told_apart(measure, harness, voices, monkeypatch):
    monkeypatch.setattr(Whisper, "transcribe", lambda *_: CLIPS["clean"])
    distances, classification = measure("speakers", harness(voices=voices))
    assert list(by_label(classification, "Accuracy %").values()) == [100, 100, 50]
    distance = by_label(distances, "FSD")
    # The built-in voices that come first are both women's.
    assert distance["The same speakers' other recordings"] < distance["Stable-TTS, built-in voices"]
    assert distance["E3-TTS, prompted by those speakers"] < distance["Stable-TTS, built-in voices"]


def test_the_vocoders_rebuild_a_recording(measure, harness, voices):
    (from_mels,) = measure("vocoder", harness(voices=voices))
    first, last = from_mels.rows
    assert last["MCD dB"] < first["MCD dB"] and last["PESQ"] > 3 and last["Similarity"] > 0.95

    default, against, long = measure("ssl", harness(voices=voices))
    _, rebuilt = default.rows
    assert rebuilt["Similarity to the input"] > 0.8 and rebuilt["Level error dB"] < 1.5
    ours, baseline, difference = by_label(against, "MCD dB").values()
    assert ours != baseline and difference == pytest.approx(ours - baseline, abs=0.011)
    alone, joined = by_label(long, "Mean MCD dB").values()
    assert alone == pytest.approx(joined, abs=0.05)  # there is only one clip to join


def test_japanese_is_scored_by_its_kana_and_its_accents(measure, harness, kokoro, tmp_path, monkeypatch):
    labels = tmp_path / "japanese.tsv"
    labels.write_text("text\tlabel\n雨が降る。\t^-a-]-m-e-g-a-#-f-u-]-r-u-$\n", "utf-8")
    monkeypatch.setattr(Judges, "transcribe", lambda *_: ["飴も降る。"])
    monkeypatch.setattr(japanese, "Kokoro", lambda _: kokoro)
    monkeypatch.setattr(japanese, "MINIMAL_PAIRS", [[("雨", 1), ("飴", 0)]])
    speech, accents, pairs, moved = measure("japanese", harness(japanese=labels))
    assert list(by_label(speech, "Kana error %").values()) == [20, 20]  # one kana of five
    assert by_label(accents, "Phrases right %")["Dictionary"] == 100
    assert by_label(pairs, "Told apart")["Dictionary"] == 1
    assert moved.rows == [{"Measured at its new place %": 100}]


def test_turning_diffusion_off_changes_the_sound_and_not_its_length(measure, harness, judged, studio):
    measure("diffusion", harness())
    stable_on, stable_off, pl_on, pl_off = (take.audio for take in judged)
    for on, off in ((stable_on, stable_off), (pl_on, pl_off)):
        assert len(on) == len(off) and not np.array_equal(on, off)
    assert np.array_equal(studio.speak(SENTENCE, "stable-tts", "heart").audio, stable_on)


def test_each_mechanism_does_worse_with_the_wrong_input(measure, harness, studio, tmp_path, monkeypatch):
    monkeypatch.setattr("studio.evaluation.suites.mechanisms.ModelLoader", lambda *_: studio._loader)
    utterances = []
    for text in (CLIPS["judge"], SENTENCE):
        take = studio.speak(text, voice="george")
        utterances += cut_utterances(aligner_of(studio._loader), take.audio, text)
    write_corpus(tmp_path, [(Origin("bm_george", synthetic=True), utterance) for utterance in utterances])
    codes, predictors, denoiser, vocoder = measure("mechanisms", harness(limit=2, corpus=tmp_path))
    own, shuffled, *_ = by_label(codes, "Log-f0 error").values()
    assert own < shuffled / 2
    errors = by_label(predictors, "Log-f0 error")
    assert errors["BERT"] < errors["BERT without the style vector"] / 2
    trained, _, other_kernels = by_label(denoiser, "Mel error").values()
    assert trained < other_kernels / 2
    own, another = by_label(vocoder, "STFT loss").values()
    assert own < another
