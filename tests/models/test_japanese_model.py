import numpy as np
import pytest
import torch

from studio import Studio
from studio.cli import main
from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS
from studio.evaluation.judges.accents import MINIMAL_PAIRS, Labelled, measured_accents
from studio.models.gst_bert_tts import japanese
from studio.models.gst_bert_tts.layout import lay_out
from studio.models.loader import ModelLoader
from studio.systems import load_registry
from studio.text import prepare
from studio.text.japanese import phrases_of
from studio.text.japanese.phrases import analyse, phonemes_of
from studio.training.corpora.japanese.script import JapaneseReading
from studio.training.corpora.japanese.written import Written, read_sentences, write_sentences
from studio.training.corpora.store import Origin, Row, write_corpus
from studio.training.recipes.gst_bert_tts_ja import morae_in_words, pitch_loss

shipped = pytest.mark.skipif(not (CHECKPOINTS / "gst-bert-tts-ja").is_dir(), reason="There is no Japanese checkpoint.")


def heard(studio, plan):
    take = studio.speak(plan)
    return measured_accents(plan.phrases[0], take, phrases_of(plan.phrases[0].chunk))


def test_kokoro_is_given_its_own_symbols_and_its_pauses_are_marked():
    reading = JapaneseReading(analyse("新聞を今日読む。"), Origin("jf_alpha", True))
    assert reading.phonemes == "ɕimbɯɴ o kʲoː jomɯ."
    durations = np.full(len(reading.phonemes) + 2, 3)
    durations[reading.phonemes.index("o") + 2] = 12  # the space after を
    f0 = reading.reshape(np.full(2 * durations.sum(), 200, np.float32), durations)
    assert 150 < f0.min() < f0.max() / 1.3 < 350
    made = reading.utterance(0.1 * np.sin(np.arange(600 * durations.sum(), dtype=np.float32) / 20), durations)
    assert made.phonemes == "ɕiɴbuɴo,kjoojomu." and len(made.durations) == len(made.phonemes) + 2
    assert made.text == "新聞 を 今日 読む。"
    assert morae_in_words(Row("", phonemes=made.phonemes, word_starts=made.word_starts)) == [4, 1, 2, 2]


def test_written_sentences_are_kept_and_a_damaged_file_is_named(tmp_path):
    write_sentences(tmp_path, [analyse("雨が降る。")])
    assert list(read_sentences([tmp_path])) == [Written.of(analyse("雨が降る。"))]
    (tmp_path / "written.json").write_text("{")
    with pytest.raises(StudioError, match=r"written\.json cannot be read"):
        list(read_sentences([tmp_path]))


def test_the_pitch_loss_minds_a_wrong_shape_more_than_a_wrong_level():
    true = torch.zeros(1, 4)
    every = torch.ones(1, 4, dtype=torch.bool)
    assert pitch_loss(true + 1, true, every) == pytest.approx(0.95)
    assert pitch_loss(torch.tensor([[1.0, 1, -1, -1]]), true, every) == pytest.approx(0.95 + 2 * 1.95)


def test_labels_are_laid_over_the_dictionarys_reading():
    label = Labelled.parse("", "^-a-]-m-e-g-a-#-f-u-[-cl-t-a-]-$")
    assert label.phrases == ((3, 1), (3, 0))
    assert [(p.morae, p.mark) for p in label.over(analyse("雨が降った。"))] == [
        (tuple("アメガ"), ""),
        (tuple("フッタ"), "."),
    ]
    assert label.over(analyse("雪が降った。")) is None


def test_the_minimal_pairs_differ_in_accent_alone():
    for pair in MINIMAL_PAIRS:
        one, other = (analyse(f"{word}があります。") for word, _ in pair)
        assert phonemes_of(one) == phonemes_of(other), pair
        assert [one[0].accent, other[0].accent] == [accent for _, accent in pair], pair


@shipped
def test_each_mora_stands_beside_its_subword(studio):
    tokenizer = studio.system("gst-bert-tts", "ja").loader.network(japanese.JapaneseNetwork, "gst-bert-tts").tokenizer
    subwords, units, slots = lay_out(tokenizer, ["今日、", "雨"], [2, 2], "kjoo,ame.")
    assert tokenizer.convert_ids_to_tokens([number for number, _ in subwords]) == ["<s>", "今日", "雨", "</s>"]
    assert [position for _, position in subwords] == [1, 2, 5, 8]
    assert [unit[3] for unit in units] == [0, 1, 1, 0, 2, 2, 0, 0]
    assert slots == [0, 5, 4, 3, 6, 9, 12, 16, 15, 18, 21]


@shipped
def test_the_default_tells_rain_from_candy_without_bert(studio, monkeypatch):
    assert [heard(studio, studio.prosody(f"{word}があります。", "kumo"))[0] for word in "雨飴"] == [1, 0]
    monkeypatch.setattr(japanese, "load_processor", None)
    loader = ModelLoader(CHECKPOINTS, studio.device).replacing({"gst-bert-tts": CHECKPOINTS / "gst-bert-tts-ja"})
    model = type(studio.system("gst-bert-tts", "ja"))(loader)
    assert [voice.gender for voice in model.config.voices] == ["female", "female", "male", "male"]
    assert "paraphrase-multilingual" in " ".join(studio.pretrained().values())


@shipped
def test_only_bert_reads_the_words(studio):
    def pitch(word, predictor):
        return studio.prosody(f"{word}が好きです。", predictor=predictor).phrases[0].predicted

    assert np.array_equal(pitch("雨", "adaptor"), pitch("飴", "adaptor"))
    assert np.abs(pitch("雨", "bert") - pitch("飴", "bert")).max() > 0.1


@shipped
def test_compare_plays_three_predictors_and_an_english_voice_gives_way(studio):
    takes = studio.compare("雨が好きです。", voice="michael")
    assert [take.predictor for take in takes.values()] == ["dictionary", "bert", "adaptor"]
    assert all(take.voice == "kumo" and "does not speak Japanese" in take.notes[0] for take in takes.values())
    assert set(takes.missing) == {"stable-tts", "pl-tts", "e3-tts"}


@shipped
@pytest.mark.parametrize("predictor", ["dictionary", "bert"])
def test_a_moved_accent_is_heard_at_its_new_mora(studio, predictor):
    plan = studio.prosody("山登りが好きです。", predictor=predictor)
    for accent in (1, 4, 0):
        edited = plan.edit(0, accent=accent)
        assert edited.words[0].accent == heard(studio, edited)[0] == accent


@shipped
def test_a_corrected_reading_is_spoken_and_keeps_other_changes(studio):
    plan = studio.prosody("今日も雨が降る。").edit(1, semitones=2)
    edited = plan.edit(0, reading="こんにちも", accent=1)
    assert edited.phrases[0].chunk.phonemes == prepare("コンニチも雨が降る。")[0].phonemes
    assert edited.words[1].pitch_hz == pytest.approx(plan.words[1].pitch_hz, rel=0.1)
    assert studio.speak(edited).seconds > studio.speak(plan).seconds + 0.1
    for bad in ({"accent": 9}, {"accent": 1.5}, {"reading": "today"}):
        with pytest.raises(StudioError):
            plan.edit(0, **bad)
    with pytest.raises(StudioError, match="Only Japanese"):
        studio.prosody("Hello.").edit(0, accent=1)


def test_the_recipe_trains_from_english_weights_and_its_result_speaks(tmp_path, capsys):
    def read(text, speaker):
        reading = JapaneseReading(analyse(text), Origin(speaker, True))
        durations = np.full(len(reading.phonemes) + 2, 3)
        return reading.origin, reading.utterance(np.sin(np.arange(600 * durations.sum(), dtype="f") / 20), durations)

    corpus = tmp_path / "corpus"
    out = tmp_path / "run"
    write_corpus(corpus, [read("雨が降る。", "jf_alpha"), read("飴を買う。", "jm_kumo")])
    train = ["train", "gst-bert-tts-ja", "--corpus", str(corpus), "--from", str(CHECKPOINTS / "gst-bert-tts")]
    train += ["--out", str(out), "--steps", "1", "--batch", "1", "--device", "cpu", "--set", "layers=1"]
    (tmp_path / "written.txt").write_text("".join(f"雨が{count}日降る。\n" for count in range(1, 30)), "utf-8")
    assert main(["corpus", str(corpus), "--written", str(tmp_path / "written.txt")]) == 0
    assert main(train) == 0
    report = capsys.readouterr().out
    assert "bert written" in report and "nan" not in report
    systems = load_registry().extended([{"name": "new", "checkpoint": str(out)}])
    take = Studio("cpu", systems=systems).speak("雨です。", "new", "kumo")
    assert (take.language, take.voice, take.predictor) == ("ja", "kumo", "dictionary")
