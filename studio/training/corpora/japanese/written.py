"""Sentences that nobody reads aloud. A pitch target needs no sound, so the predictors can learn from many of them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.text.japanese.intonation import even_seconds, token_pitch
from studio.text.japanese.phrases import AccentPhrase, phonemes_of

FILE = "written.json"
FORMAT = 1


class Written(NamedTuple):
    words: list[str]
    counts: list[int]  # the morae of each word
    phonemes: str
    log_f0: list[float]  # of each token, about the voice's mean

    @classmethod
    def of(cls, phrases: Sequence[AccentPhrase]) -> "Written":
        words = [word for phrase in phrases for word in phrase.morphemes]
        phonemes = phonemes_of(phrases)
        log_f0 = token_pitch(phrases, phonemes, even_seconds(phonemes)).round(3).tolist()
        return cls([word.text for word in words], [len(word.morae) for word in words], phonemes, log_f0)


def write_sentences(folder: Path, sentences: Iterable[Sequence[AccentPhrase]]) -> int:
    rows = [Written.of(phrases) for phrases in sentences]
    content = json.dumps({"format": FORMAT, "sentences": rows}, ensure_ascii=False, separators=(",", ":"))
    write_file(folder / FILE, content)
    return len(rows)


def read_sentences(folders: Iterable[Path]) -> Iterator[Written]:
    for path in (folder / FILE for folder in folders if (folder / FILE).exists()):
        try:
            content = json.loads(path.read_bytes())
            if content["format"] != FORMAT:
                raise ValueError("another format")
            yield from (Written(*row) for row in content["sentences"])
        except (ValueError, KeyError, TypeError) as error:
            raise StudioError(f"{path} cannot be read ({error}). Prepare the corpus again.") from error
