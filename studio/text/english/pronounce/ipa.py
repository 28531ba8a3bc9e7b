"""IPA as dictionaries and authors write it, in the models' symbols."""

import re
import unicodedata

from studio.core.errors import StudioError
from studio.text.rules import any_of, table
from studio.text.symbols import MARKS, SYMBOLS

VOWELS = "AIWYOiuæɐɑɔəɛɜɪʊʌᵊᵻ"
SOUNDS = frozenset(SYMBOLS[2:]) - set(MARKS)
# English spellings of its own sounds, then the nearest that it has to other languages' sounds.
_NEAREST = table("""aɪ=I, ʌɪ=I, aʊ=W, eɪ=A, oʊ=O, əʊ=O, ɔɪ=Y, oɪ=Y, ai=I, au=W, ei=A, ou=O, oi=Y, ɔi=Y, dʒ=ʤ, tʃ=ʧ,
    ɚ=əɹ, ɝ=ɜɹ, ɜː=ɜɹ, əː=ɜɹ, ˞=ɹ, r=ɹ, g=ɡ, ɾ=T, t̬=T, ʔ=t, l̩=ᵊl, n̩=ən, m̩=əm, ɹ̩=əɹ, r̩=əɹ, ɒ=ɑ, aː=ɑ, a=ɑ, e=ɛ,
    eː=A, o=O, oɹ=ɔɹ, or=ɔɹ, ɫ=l, ʍ=w, ɨ=ᵻ, ᵿ=ʊ, ʉ=u, ɵ=ə, ɘ=ə, '=ˈ, ’=ˈ,
    x=k, χ=k, q=k, c=k, ç=h, ɦ=h, ħ=h, ɣ=ɡ, ʁ=ɹ, ʀ=ɹ, ɻ=ɹ, ɬ=l, ɲ=nj, ʎ=lj, ɱ=m, β=v, ʋ=v, ɸ=f, ɕ=ʃ, ʂ=ʃ, ʑ=ʒ, ʐ=ʒ,
    tɕ=ʧ, dʑ=ʤ, ʦ=ts, ɥ=w, y=u, ʏ=ʊ, ɯ=u, ɤ=ʌ, ø=ɜ, œ=ɜ, ε=ɛ, ǝ=ə, ̃=n""")
_PIECE = re.compile(f"{any_of(_NEAREST)}|.")
_UNHEARD = "/[]().:ːˑ-‿ʰʲʷ"


def from_ipa(written: str) -> str:
    """Stress moves from the start of its syllable to the vowel, and a word without any gets it on its first."""
    sounds = ""
    for piece in _PIECE.findall(re.sub("[\u0361\u035c\u200d]", "", " ".join(written.split()))):
        if piece in _NEAREST or piece in SOUNDS:
            sounds += _NEAREST.get(piece, piece)
        elif piece not in _UNHEARD and not unicodedata.combining(piece):
            raise StudioError(f"The pronunciation {written[:60]} holds {piece}, which is no sound in IPA. Correct it.")
    sounds = re.sub(f"([ˈˌ])([^{VOWELS}ˈˌ ]*+)", r"\2\1", sounds.replace("ɹɹ", "ɹ"))
    sounds = re.sub(f"[ˈˌ](?![{VOWELS}])", "", sounds)
    if not sounds.strip():
        raise StudioError(f"The pronunciation {written[:60]} holds no sounds. Write it in IPA, like /ˈnaɪki/.")
    if not re.search("[ˈˌ]", sounds):
        sounds = re.sub(r"(?<!\S)(\S*?)([AIWYOiuæɑɔɛɜɪʊʌ])", r"\1ˈ\2", sounds)
    return " ".join(sounds.split())


def with_s(sounds: str) -> str:
    """The plural or the possessive."""
    if sounds[-1] in "szʃʒʧʤ":
        return sounds + "ᵻz"
    return sounds + ("s" if sounds[-1] in "ptkfθ" else "z")
