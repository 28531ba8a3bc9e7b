"""From what people type to what a model reads: `normalize` gives the spoken form, `prepare` cuts it into chunks."""

from studio.text.chunk import LONGEST_CHUNK, Chunk, Word
from studio.text.languages import LANGUAGES, get_language
from studio.text.lexicon import Lexicon, LexiconSource
from studio.text.passages import Passage, passages
from studio.text.reading import MAX_CHARACTERS, NothingToSay, language_of, normalize, prepare, pronounce

__all__ = [
    "LANGUAGES",
    "LONGEST_CHUNK",
    "MAX_CHARACTERS",
    "Chunk",
    "Lexicon",
    "LexiconSource",
    "NothingToSay",
    "Passage",
    "Word",
    "get_language",
    "language_of",
    "normalize",
    "passages",
    "prepare",
    "pronounce",
]
