"""People are shown the text as they typed it, less its markup, whatever is said for it."""

import html
import random

import numpy as np
import pytest

from studio.audio.subtitles import TimedWord
from studio.audio.take import Take, join_takes
from studio.engine.typed_words import typed_words
from studio.text import prepare

LEXICON = {"Nike": "nigh-kee", "New York": "the big apple", "Nguyen": "/wɪn/", "東海林": "ショージ"}


def take_of(text):
    """Each spoken word lasts a quarter of a second."""
    pieces = []
    for chunk in prepare(text, lexicon=LEXICON):
        words = [TimedWord(word.text, at / 4, (at + 1) / 4) for at, word in enumerate(chunk.words)]
        pieces.append(Take(np.zeros(len(words), np.float32), 4, typed=typed_words(chunk, words)))
    return join_takes(pieces)


def cues(take, path):
    blocks = take.save(path).read_text("utf-8").removeprefix("WEBVTT\n\n").split("\n\n")
    return [block.strip().split("\n", 2)[2] for block in blocks]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("What is Plan A for the GPU?", "What:1|is:1|Plan:1|A:1|for:1|the:1|GPU?:3"),
        ('"Dr. Li" paid $3.50 🎉 (twice)—yes', '"Dr.:1|Li":1|paid:1|$3.50 🎉:5|(twice)—:1|yes:1'),
        ("Nike’s New  York shop, Nguyen!", "Nike’s:1|New York:3|shop,:1|Nguyen!:1"),
        ("STOP THAT CAFÉ NOW", "STOP:1|THAT:1|CAFÉ:1|NOW:1"),
        ('<sub alias="the web">WWW</sub> or <phoneme ph="nu jɔɹk">New York</phoneme>', "WWW:2|or:1|New:1|York:1"),
        ("<speak><s>One</s><s>Two</s>, <emphasis>_so_</emphasis></speak>", "One:1|Two,:1|so:1"),
        ("7. **Go**[12] to `<div>`\n\n🎉\n\nx<sup>2</sup>", "7.:1|Go[12]:1|to:1|<div> 🎉:1|x²:2"),
        ("| Tea | 2*3 |\n|--|--|\n\nMilk\nEggs and nega-\ntive", "Tea:1|2*3:3|Milk:1|Eggs:1|and:1|nega-tive:1"),
        ('"<break/>Hi (<voice name="ann">yo</voice>)"', '"Hi:1|(yo)":1'),
        ("```\nif a[i]: go\n```", "if:1|a[i]::2|go:1"),
        ("東海林は「２０人」と¥500を見た。", "東海林は:1|「２０人」と:1|¥500を:1|見た。:1"),
    ],
)
def test_each_typed_word_has_the_time_of_all_that_is_said_for_it(text, words):
    assert "|".join(f"{word.text}:{4 * (word.end - word.start):g}" for word in take_of(text).typed) == words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("円周率は3.14です。本当？", ["円周率は3.14です。", "本当？"]),
        ('Dr. Li of the U.S. Navy said "no." Why?', ['Dr. Li of the U.S. Navy said "no."', "Why?"]),
        ("# Title\n\nText", ["Title", "Text"]),
    ],
)
def test_a_cue_ends_where_the_sentence_does(tmp_path, text, expected):
    assert cues(take_of(text), tmp_path / "a.srt") == expected


ENGLISH = """cat|the|A|GPU|U.S.|Dr.|Nike|New York|Nguyen's|$3.50|5 km|3/4/2031|9:30 pm|Louis XIV|50%|½|m²|
résumé|мир|سلام|🎉|—|...|&|"so"|(it)|well-known|no,|why?|end.|LOUD!|a@b.org|https://example.org/a?b=1|
true.[12]|x ≤ y|Ｗide|sooo|1234567890123456"""
JAPANESE = (
    "雨が|降る。|東海林|3.14|２０人|ｶﾞｽ|¥1,500|12:30|10〜20|「はい」と|iPhoneを|😀|、|本当？|声高々に|25m²|（注）|①"
)
MARKUP = [
    "{}",
    "<emphasis>{}</emphasis>",
    '<voice name="ann">{}</voice>',
    '<sub alias="ex why">{}</sub>',
    '<say-as interpret-as="digits">{}</say-as>',
    '{}<break time="2s"/>',
    "<b>{}</b>",
    "{}\n\n",
]
MARKDOWN = ["**{}**", "_{}_", "[{}](https://example.org)", "`{}`", "\n\n# {}\n\n", "\n\n- {}\n\n", "{}\n"]


@pytest.mark.parametrize(
    ("opening", "tokens", "space", "markup"),
    [("Say it in plain words", ENGLISH, " ", MARKUP + MARKDOWN), ("これは日本語の文章で", JAPANESE, "", MARKUP)],
    ids=["English", "Japanese"],
)
def test_subtitles_hold_the_text_as_it_was_typed(tmp_path, opening, tokens, space, markup):
    draw = random.Random(0)
    for _ in range(100):
        plain = [opening, *draw.choices(tokens.replace("\n", "").split("|"), k=draw.randint(1, 14))]
        text = space.join(draw.choice([draw.choice(markup), "{}"]).format(token) for token in plain)
        take = take_of(text)
        srt, vtt = (" ".join(cues(take, tmp_path / name)) for name in ("a.srt", "a.vtt"))
        assert space.join(srt.split()) == space.join(space.join(plain).split()), text
        assert html.unescape(vtt) == srt
        times = [time for word in take.typed for time in (word.start, word.end)]
        assert times == sorted(times) and (times[0], times[-1]) == (0, take.seconds)
