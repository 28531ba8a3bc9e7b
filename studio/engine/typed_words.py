"""From the times of the words that were spoken to those of the words that were typed."""

from collections.abc import Sequence

from studio.audio.subtitles import TimedWord, TypedWord, joined_up
from studio.text import Chunk


def typed_words(chunk: Chunk, timed: Sequence[TimedWord]) -> tuple[TypedWord, ...]:
    """The words that were typed for a chunk, from the times of those that were spoken."""
    words = []
    for word, spoken in zip(chunk.words, timed, strict=True):
        text = word.typed.rstrip()
        ends_sentence = word is chunk.words[-1] and chunk.phonemes.endswith((".", "?", "!"))
        words.append(TypedWord(text, spoken.start, spoken.end, word.typed[len(text) :], ends_sentence))
    return joined_up(words)
