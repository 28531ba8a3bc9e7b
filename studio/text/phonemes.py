"""The pronunciation of text that is already normalised, as the transcripts of recordings are."""

from studio.text.english.pronounce.phonemes import phonemize, word_starts

__all__ = ["phonemize", "word_starts"]
