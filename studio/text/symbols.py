"""The phoneme alphabet: IPA, with one letter for each diphthong (A I O W Y), affricate and flap (T), as Kokoro has."""

from studio.core.errors import StudioError

PAD = 0
EDGE = 1  # the silence at either end of an utterance
MARKS = "!,.:;?"
SYMBOLS = "_^ " + MARKS + "AITWYObdfhijklmnpstuvwzæðŋɐɑɔəɛɜɡɪɹʃʊʌʒʤʧˈˌθᵊᵻ"
VOCABULARY = 64  # rows in an embedding table: the symbols, and room for more


def token_ids(phonemes: str, symbols: str = SYMBOLS) -> list[int]:
    """Symbol `i` becomes token `i + 1`, between two edges."""
    if unknown := set(phonemes) - set(symbols):
        raise StudioError(f"This model was not trained on the symbols {' '.join(sorted(unknown))}.")
    return [EDGE, *map(symbols.index, phonemes), EDGE]
