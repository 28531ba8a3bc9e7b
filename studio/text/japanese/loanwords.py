"""Katakana for a word in Latin letters that the dictionary lacks, and would spell out letter by letter."""

import re

from studio.text.japanese.kana import kana_of
from studio.text.rules import Rule, rewrite

_ROMAJI = r"(?:(?:([kstp])(?=\1))?(?:[kgnhbpmr]y|sh|ch|ts|[kgsztdnhfbpmyrwj])?[aiueo]|n)+"
_FROM_ROMAJI: list[Rule] = [
    ("n(?![aiueoy])", "ɴ"), (r"([kstp])(?=\1)", "ʔ"), ("sh", "ɕ"), ("ch", "ʨ"), ("ts", "ʦ"), ("j", "ʥ"), ("y", "j"),
    ("g", "ɡ"), ("r", "ɾ"), ("f", "ɸ"),
]  # fmt: skip
# From the English models' phonemes, as loanwords are adapted: the nearest sounds, and a vowel after each consonant.
_FROM_ENGLISH: list[Rule] = [
    ("[ˈˌ ]", ""), ("[ɑɜə]ɹ(?![AIWYOiuæɐɑɔəɛɜɪʊʌᵻ])", "aa"), ("ɔɹ(?![AIWYOiuæɐɑɔəɛɜɪʊʌᵻ])", "oo"),
    ("(?<=[æɑɛɪʊʌ])(?=[ptkʧʃ]$)", "ʔ"), ("(?<=[iu])(?=.)", "ː"), ("(.)ː", r"\1\1"), ("A", "ei"), ("I", "ai"),
    ("W", "au"), ("Y", "oi"), ("O", "oo"), ("[æɐəɜʌ]", "a"), ("[ɑɔ]", "o"), ("ɛ", "e"), ("[ɪᵻ]", "i"), ("[ʊᵊ]", "u"),
    ("ɹ(?![aiueo])", "a"), ("[ɹl]", "ɾ"), ("T", "t"), ("θ", "s"), ("ð", "z"), ("f", "ɸ"), ("v", "b"), ("ʃ", "ɕ"),
    ("[ʒʤ]", "ʥ"), ("ʧ", "ʨ"), ("ts", "ʦ"), ("ŋ(?![kɡ])", "ɴɡ"), ("ŋ|n(?![aiueoj])|m(?=[pb])", "ɴ"),
    ("(?<=[td])(?![aiueo])", "o"), ("(?<=[ʨʥ])(?![aiueo])", "i"), ("(?<=[kɡhbpmɾɸ])(?![aiueoj])", "u"),
    ("(?<=[szɕʦwj])(?![aiueo])", "u"),
]  # fmt: skip


def katakana_for(word: str) -> str:
    """A word that could be romanised Japanese is read as that, and any other as English."""
    if re.fullmatch(_ROMAJI, word.lower()):
        return kana_of(rewrite(word.lower(), _FROM_ROMAJI))
    from studio.text.english.pronounce.phonemes import phonemize

    return kana_of(rewrite(phonemize(word), _FROM_ENGLISH))
