"""From what people type to what a model reads: `normalize` gives the spoken form, and `prepare` cuts it into chunks.

`reading` takes a text through `dialogue`, `ssml`, `markup` and `lexicon`, which every language shares. Then
`paragraph` has the text's `language` write it out, split it and pronounce it, and `alignment` finds what was typed for
each word.
"""

from studio.text.chunk import LONGEST_CHUNK, Chunk, Word
from studio.text.languages import LANGUAGES, get_language
from studio.text.lexicon import Lexicon, LexiconSource
from studio.text.reading import (
    MAX_CHARACTERS,
    NothingToSay,
    Passage,
    language_of,
    normalize,
    passages,
    prepare,
    pronounce,
)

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
