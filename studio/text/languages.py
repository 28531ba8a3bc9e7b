"""The languages, and which of them a text is written in."""

import re
import unicodedata
from importlib import import_module

from studio.core.errors import StudioError
from studio.text.language import Language

LANGUAGES = {"en": "studio.text.english", "ja": "studio.text.japanese"}  # each has a LANGUAGE, and loads on first use
# One character of Japanese, which is written without spaces.
JAPANESE = "[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff61-\uff9f\U00020000-\U0002ffff]"
_SCRIPTS = {"ja": JAPANESE}  # a text in none of these is English


def get_language(code: str) -> Language:
    if not isinstance(code, str) or code not in LANGUAGES:
        raise StudioError(f"There is no language {code!r}. Choose from: {', '.join(LANGUAGES)}.")
    language: Language = import_module(LANGUAGES[code]).LANGUAGE
    return language


def by_script(text: str) -> str:
    """The code of the text's main language.

    Names and terms in Latin letters are common in Japanese, so they count for little, and still less where no space
    sets them apart. Lower-case words count for more, since they show an English sentence around a quoted word.
    """
    if text.isascii():
        return "en"
    latin_words = re.findall(r"(?<![!-&*-~])[A-Za-z]+", text)
    english_score = sum(3 if word.islower() else 1 for word in latin_words)
    for code, script in _SCRIPTS.items():
        characters = len(re.findall(script, text))
        unspaced_joins = len(re.findall(rf"[A-Za-z\d]{script}|{script}[A-Za-z\d]", text))
        if code in LANGUAGES and characters + 3 * unspaced_joins > english_score:
            return code
    return "en"


def refuse_other_script(text: str) -> None:
    """A word or a quotation in another script can be romanised, but a whole text would be nonsense."""
    if text.isascii():
        return
    scripts = [script_of(letter) for letter in unicodedata.normalize("NFKC", text) if letter.isalpha()]
    has_word = len(scripts) > 1 and re.search(r"[^\W\d_]{2}", text)
    if has_word and "Latin" not in scripts:
        raise StudioError(
            f"The text is in another script ({scripts[0]}), which no voice reads. Write it in Latin letters."
        )


def script_of(letter: str) -> str:
    """The first word of the letter's Unicode name, such as Cyrillic."""
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "unknown")
    return name.split()[0].title().replace("Cjk", "Chinese")
