import random
import subprocess
import sys

import numpy as np
import pytest

from studio.core.errors import StudioError
from studio.core.textfile import decode_text
from studio.text import language_of, prepare, pronounce
from studio.text.japanese import SYMBOLS, phrases_of
from studio.text.japanese.intonation import (
    accent_response,
    even_seconds,
    mora_tokens,
    nearest_accents,
    phrase_response,
    token_pitch,
)
from studio.text.japanese.kana import kana_of, morae_of, sounds_of
from studio.text.japanese.phrases import analyse, phonemes_of


def kana(text):
    said = []
    for chunk in prepare(text, "ja"):
        for phrase in phrases_of(chunk):
            said += phrase.morae
            if phrase.mark == ",":
                said.append("、")
    return "".join(said)


READINGS = {
    "私は東京へ行きます。": "ワタシワトーキョーエイキマス",
    "ｶﾞｯｺｳとＡＢＣ": "ガッコートエイビーシー",
    "一人で二十日に1本と3匹": "ヒトリデハツカニイッポントサンビキ",
    "２０２４/３/５に": "ニセンニジューヨネンサンガツイツカニ",
    "3/15から12:30まで": "サンガツジューゴニチカラジューニジサンジュップンマデ",
    "¥1,500と$5": "センゴヒャクエントゴドル",
    "10〜20人で-5℃": "ジューカラニジューニンデマイナスゴド",
    "1/2と25m²": "ニブンノイチトニジューゴヘーホーメートル",
    "○○さんです": "マルマルサンデス",
    "すご〜い😀": "スゴーイ",
    "iPhoneを使う": "アイフォンヲツカウ",
    "Kurobeyamaとblorptを": "クロベヤマトブロオプトヲ",
    "彼は「はい」と言った。": "カレワハイトイッタ",
    "記録は9.08秒です。": "キロクワキューテンゼロハチビョーデス",
    "0.05秒と2.05時間": "レーテンゼロゴービョートニーテンゼロゴージカン",
    "1:05.08で": "イップンゴーテンゼロハチビョーデ",
    "差は.05です": "サワレーテンゼロゴーデス",
    "03月05日": "サンガツイツカ",
    "声高々に叫ぶ。": "コエタカダカニサケブ",
    "声高に言う学生々活": "コワダカニイウガクセーセーカツ",
    "山田　太郎です": "ヤマダタローデス",
}


@pytest.mark.parametrize("text", READINGS)
def test_text_is_read_as_it_is_written(text):
    assert kana(text) == READINGS[text]


def test_the_script_chooses_the_language_and_sounds_do_not_show_the_accent():
    assert (language_of("雨が好きです。"), language_of("Rain is nice.")) == ("ja", "en")
    assert pronounce("雨が好き。") == [("雨が", "ameɡa"), ("好き。", "suki")]
    (rain,) = prepare("雨が好き。")
    (candy,) = prepare("飴が好き。")
    assert rain.tokens == candy.tokens and [phrases_of(chunk)[0].accent for chunk in (rain, candy)] == [1, 0]


def test_sentences_end_at_their_marks_but_not_inside_a_quotation_that_goes_on():
    chunks = prepare("「雨だ。」と言った。本当？「うん」「ええ」")
    assert [chunk.text for chunk in chunks] == ["「雨だ。」と言った。", "本当？", "「うん」", "「ええ」"]
    assert [chunk.phonemes[-1] for chunk in chunks] == list(".?..")


def test_a_long_passage_with_no_marks_is_cut_between_words_and_loses_nothing():
    clause = "薄暗い所で泣いていた猫が人間を見たので"
    chunks = prepare(clause * 40)
    assert "".join(chunk.text for chunk in chunks).replace("、", "") == clause * 40
    assert kana(clause * 40).replace("、", "") == kana(clause) * 40
    assert all(30 < len(mora_tokens(chunk.phonemes)) < 75 for chunk in chunks)


def test_shift_jis_gives_the_same_reading():
    text = "３月５日、ｶﾞｽ代は１０〜２０円です。"
    assert kana(decode_text(text.encode("shift_jis"), "a.txt")) == kana(text)


def test_what_cannot_be_read_is_named():
    assert "안녕" in prepare("韓国語では안녕と言います。")[0].notes[0]
    with pytest.raises(StudioError, match="no reading for 彁"):
        prepare("これは彁です。")
    with pytest.raises(StudioError, match="nothing to say"):
        prepare("「ー」。")


def test_a_lexicon_and_ssml_reach_the_right_phrase():
    assert "コンニチ" in kana_of(prepare("今日は雨。", lexicon={"今日": "コンニチ"})[0].phonemes)
    (chunk,) = prepare('<speak>2024年に<prosody pitch="+3st">雨が</prosody>降った。</speak>')
    assert [word.text for word in chunk.words if word.semitones] == ["雨が"]


def test_any_text_is_spoken_or_refused_plainly():
    draw = random.Random(0)
    spoken = 0
    pieces = [*"あんっゃーァヴ々雨日𠮷0１9.,:/-~〜「」()！?、。・… ¥%+aZα\n", "です", "12", "www.", "hello"]
    for _ in range(300):
        try:
            chunks = prepare("".join(draw.choices(pieces, k=draw.randint(1, 14))), "ja")
        except StudioError:
            continue
        spoken += 1
        for chunk in chunks:
            phrases = phrases_of(chunk)
            assert set(chunk.phonemes) <= set(SYMBOLS) and all(0 <= p.accent < len(p.morae) for p in phrases)
            assert len(mora_tokens(chunk.phonemes)) == sum(len(phrase.morae) for phrase in phrases) > 0
    assert spoken > 200


def test_kana_and_phonemes():
    assert sounds_of(morae_of("キャッチフィーン")) == ("kja", "ʔ", "ʨi", "ɸi", "i", "ɴ")
    assert kana_of("kjaʔʨi") == "キャッチ" and len(set(SYMBOLS)) == len(SYMBOLS)
    (phrase,) = analyse("橋")
    assert phrase.read_as("ｷｮｳ").morae == ("キョ", "ウ")
    for bad in ("", "hashi", "ーあ", "橋", "あ" * 65, None):
        with pytest.raises(StudioError):
            phrase.read_as(3 if bad is None else bad)


def test_fujisakis_responses_have_their_worked_values():
    assert phrase_response(np.array([-1, 1 / 3])) == pytest.approx([0, 3 / np.e])
    assert accent_response(np.array([-1, 0.05, 1])) == pytest.approx([0, 1 - 2 / np.e, 0.9])


def test_every_accent_is_heard_where_it_was_put():
    first, *rest = analyse("お味噌汁が好きです。")
    phonemes = phonemes_of([first, *rest])
    seconds = even_seconds(phonemes)
    nuclei = mora_tokens(phonemes)[:, 1] - 1
    for accent in range(len(first.morae)):
        pitch = token_pitch([first.accented(accent), *rest], phonemes, seconds)
        assert nearest_accents([first, *rest], phonemes, seconds, pitch + 5, np.ones(len(pitch)))[0] == accent
        if accent:
            assert np.diff(pitch[nuclei[: len(first.morae)]]).argmin() == accent - 1


def test_english_loads_nothing_of_the_dictionary():
    script = "import sys, studio.text as t; t.prepare('Hello.'); print('pyopenjtalk' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
