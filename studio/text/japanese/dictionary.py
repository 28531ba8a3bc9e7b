"""OpenJTalk's dictionary: where a text's words begin and end, and how each is read."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from studio.core.cache import fork_safe_lock
from studio.text.japanese.characters import KANJI

_LOCK = fork_safe_lock()  # Sudachi, which OpenJTalk's package consults, cannot be shared between threads
# The dictionary's names for parts of speech.
_NOUN = "名詞"
_PREFIX = "接頭詞"
_SUFFIX = "接尾"
_COUNTER = "助数詞"
_PERSON = "人名"

_PARTICLES = "はがをのにでともへ"
# The dictionary lists some nouns together with an honorific or a particle, as 中さん and 中は, to fix their readings.
_ENDING = re.compile(f"(?<=.)(?:さん|くん|君|ちゃん)$|(?<=[{KANJI}])[{_PARTICLES}]$")
_NO_NAME = re.compile("[おご御]?[皆父母兄姉爺婆奥嬢客赤坊諸主暴][さちく君]")  # 母さん is one word


class WordSpan(NamedTuple):
    start: int
    stop: int
    is_affix: bool  # as 中 is in 工事中. A counter is a word of its own.


def readings(sentence: str) -> list[dict[str, Any]]:
    """OpenJTalk's features for each word."""
    import pyopenjtalk

    sentence = re.sub(f"(?<=[{KANJI}])(?=([{KANJI}])々(.?))", _before_repeat, sentence)
    with _LOCK:
        return list(map(dict, pyopenjtalk.run_frontend(sentence)))


def word_spans(text: str) -> Iterator[WordSpan]:
    """Where each word lies, in a text of any length."""
    for clause in re.finditer(r"\w{1,500}", text):
        for word in _words(clause[0]):
            start = clause.start() + word["char_span"][0]
            stop = clause.start() + word["char_span"][1]
            _, part, kind, detail, *_ = word["features"]
            ending = _ENDING.search(word["surface"])
            if ending and part == _NOUN and not _NO_NAME.match(word["surface"]):
                yield WordSpan(start, stop - len(ending[0]), is_affix=False)
            # Nothing is an affix to a particle, whatever the dictionary guesses.
            is_prefix = part == _PREFIX and text[stop : stop + 1] not in _PARTICLES
            is_suffix = (
                kind == _SUFFIX and detail not in (_COUNTER, _PERSON) and text[start - 1 : start] not in _PARTICLES
            )
            yield WordSpan(start, stop, is_affix=is_prefix or is_suffix)


def _words(text: str) -> list[Any]:
    import pyopenjtalk

    with _LOCK:
        return pyopenjtalk.run_mecab_detailed(text)[1]


def _is_word(text: str) -> bool:
    words = _words(text)
    return len(words) == 1 and not words[0]["is_unknown"]


def _before_repeat(place: re.Match[str]) -> str:
    """A space where the dictionary would take 声高々 for 声高 and a stray 々. In 学生々活 the mark does open a word."""
    kanji, following = place.groups()
    left = place.string[max(0, place.start() - 6) : place.start()]
    nearby = _words(left + place.string[place.start() : place.start() + 8])
    is_stray = any(word["surface"] == "々" and word["char_span"][0] == len(left) + 1 for word in nearby)
    opens_word = re.match(f"[{KANJI}]", following) and _is_word(kanji + following)
    return " " if is_stray and not opens_word and _is_word(kanji + "々") else ""
