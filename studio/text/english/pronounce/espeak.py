"""espeak-ng, whose conventions the models learned, called through its own C interface."""

import ctypes
import os
import re
import shutil
import tempfile
from functools import cache, lru_cache
from pathlib import Path

from studio.core.cache import fork_safe_lock
from studio.core.errors import StudioError
from studio.text.english.pronounce.ipa import SOUNDS

LONGEST_PATH = 120  # bytes: espeak-ng keeps its folder in 160, and builds the paths of its files in little more
_ENGLISH_FILES = ("phontab", "phonindex", "phondata", "intonations", "en_dict", "lang/gmw/en-US")
_LOCK = fork_safe_lock()  # espeak-ng keeps global state
_TIE = "\u0361"
_SYNCHRONOUS = 0x02
_NEVER_EXIT = 0x8000
_UTF8 = 1
_TIED_IPA = 0x02 | 0x80 | ord(_TIE) << 8
_FROM_ESPEAK = {
    f"a{_TIE}ɪ": "I", f"a{_TIE}ʊ": "W", f"e{_TIE}ɪ": "A", f"o{_TIE}ʊ": "O", f"ɔ{_TIE}ɪ": "Y", f"ɪ{_TIE}ə": "iə",
    f"d{_TIE}ʒ": "ʤ", f"t{_TIE}ʃ": "ʧ", f"ə{_TIE}l": "ᵊl", "ʔˌn": "tn", "ɜː": "ɜɹ", "ɚ": "əɹ", "ɾ": "T", "ʔ": "t",
    "a": "æ", "e": "A", "o": "ɔ", "r": "ɹ", "x": "k", "ç": "k", "ɬ": "l",
}  # fmt: skip
_ESPEAK_SYMBOL = re.compile("|".join(sorted(_FROM_ESPEAK, key=len, reverse=True)))


@cache
def _library() -> ctypes.CDLL:
    import espeakng_loader

    library = ctypes.CDLL(espeakng_loader.get_library_path())
    data = Path(espeakng_loader.get_data_path())
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    if _fits(data):
        return _started(library, data)
    with tempfile.TemporaryDirectory() as folder:  # it reads every file as it starts, so the copy can go
        for name in _ENGLISH_FILES:
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(data / name, Path(folder, name))
        return _started(library, Path(folder))


def _fits(folder: Path) -> bool:
    """On Windows espeak-ng opens files by the system's code page, which only ASCII is sure to pass through."""
    return len(os.fsencode(folder)) <= LONGEST_PATH and (os.name != "nt" or str(folder).isascii())


def _started(library: ctypes.CDLL, data: Path) -> ctypes.CDLL:
    path = str(data).encode("mbcs", "replace") if os.name == "nt" else os.fsencode(data)
    if not (
        len(path) <= LONGEST_PATH
        and library.espeak_Initialize(_SYNCHRONOUS, 0, path, _NEVER_EXIT) > 0
        and library.espeak_SetVoiceByName(b"gmw/en-US") == 0
    ):
        raise StudioError(
            f"espeak-ng cannot read its data in {data}. Set TMPDIR to a folder with a short, plain path, or install "
            "espeakng-loader again."
        )
    return library


def say(words: str) -> str:
    """The symbols of some words without marks."""
    encoded = words.encode()
    text = ctypes.c_char_p(encoded)  # espeak-ng moves this on by a clause at each call
    clauses = []
    with _LOCK:
        while text.value is not None and encoded:
            clauses.append(_library().espeak_TextToPhonemes(ctypes.byref(text), _UTF8, _TIED_IPA) or b"")
    ours = _ESPEAK_SYMBOL.sub(lambda match: _FROM_ESPEAK[match[0]], b" ".join(clauses).decode())
    # What is left over marks length, nasality and ties, which the models do not tell apart.
    sounds = "".join(symbol for symbol in ours if symbol in SOUNDS)
    return " ".join(sounds.replace("ɹɹ", "ɹ").split())


alone = lru_cache(maxsize=50_000)(say)  # for single words
