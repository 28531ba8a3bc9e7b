"""The languages, and which of them a text is written in."""

import re
import unicodedata
from importlib import import_module

from studio.core.errors import StudioError
from studio.text.language import Language

LANGUAGES = {"en": "studio.text.english", "ja": "studio.text.japanese"}  # each has a LANGUAGE, and loads on first use
JAPANESE = "[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff61-\uff9f\U00020000-\U0002ffff]"  # which has no spaces
_SCRIPTS = {"ja": JAPANESE}


def get_language(code: str) -> Language:
    if not isinstance(code, str) or code not in LANGUAGES:
        raise StudioError(f"There is no language {code!r}. Choose from: {', '.join(LANGUAGES)}.")
    language: Language = import_module(LANGUAGES[code]).LANGUAGE
    return language


def by_script(text: str) -> str:
    """The code of the language that frames the text.

    Names and terms in Latin letters are at home in Japanese, so they count for little, and still less where no space
    sets them apart. Lower-case words are what shows an English sentence around a quoted word.
    """
    if not text.isascii():
        latin = sum(3 if word.islower() else 1 for word in re.findall(r"(?<![!-&*-~])[A-Za-z]+", text))
        for code, script in _SCRIPTS.items():
            joints = len(re.findall(rf"[A-Za-z\d]{script}|{script}[A-Za-z\d]", text))
            if code in LANGUAGES and len(re.findall(script, text)) + 3 * joints > latin:
                return code
    return "en"


def refuse_other_script(text: str) -> None:
    """A word or a quotation in another script can be romanised, but a whole text would be nonsense."""
    letters = [] if text.isascii() else [*filter(str.isalpha, unicodedata.normalize("NFKC", text))]
    scripts = [script_of(letter) for letter in letters]
    if "Latin" not in scripts and re.search(r"[^\W\d_]{2}", text) and len(letters) > 1:
        raise StudioError(
            f"The text is in another script ({scripts[0]}), which no voice reads. Write it in Latin letters."
        )


def script_of(letter: str) -> str:
    return (
        unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "unknown")
        .split()[0]
        .title()
        .replace("Cjk", "Chinese")
    )
