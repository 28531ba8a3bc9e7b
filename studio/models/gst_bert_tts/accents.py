"""Between a Japanese chunk's accents and its (tokens, 3) prosody, in both directions."""

import numpy as np

from studio.audio import FRAME_RATE
from studio.nn.prosody import DURATION, DURATION_CENTRE, PITCH, PITCH_SCALE
from studio.text import Chunk
from studio.text.japanese import phrases_of, rephrased
from studio.text.japanese.intonation import Floats, nearest_accents, token_pitch
from studio.text.japanese.phrases import AccentPhrase


def _seconds(prosody: np.ndarray) -> Floats:
    return np.exp(prosody[:, DURATION].astype(float) + DURATION_CENTRE) / FRAME_RATE


def accent_pitch(chunk: Chunk, prosody: np.ndarray) -> Floats:
    """The pitch that the chunk's accents give to each token, about the voice's mean."""
    return PITCH_SCALE * token_pitch(phrases_of(chunk), chunk.phonemes, _seconds(prosody))


def with_predicted_accents(chunk: Chunk, prosody: np.ndarray) -> Chunk:
    """The chunk with the accents that a predictor's pitch gives it, in place of the dictionary's."""
    phrases = phrases_of(chunk)
    log_f0 = prosody[:, PITCH].astype(float) / PITCH_SCALE
    accents = nearest_accents(phrases, chunk.phonemes, _seconds(prosody), log_f0, np.ones(len(prosody)))
    return rephrased(chunk, [phrase.accented(accent) for phrase, accent in zip(phrases, accents, strict=True)])


def with_phrase(chunk: Chunk, prosody: np.ndarray, index: int, phrase: AccentPhrase) -> tuple[Chunk, np.ndarray]:
    """Gives one phrase another accent or reading. It keeps its level, and later phrases step down as it has them."""
    phrases = phrases_of(chunk)
    changed = rephrased(chunk, [*phrases[:index], phrase, *phrases[index + 1 :]])
    old = chunk.words[index]
    new = changed.words[index]
    rest = prosody.copy()
    rest[:, PITCH] -= accent_pitch(chunk, prosody)
    rest[old.span, PITCH] = rest[old.span, PITCH].mean()
    if changed.phonemes != chunk.phonemes:
        guess = np.tile(rest[old.span].mean(0), (new.stop - new.start, 1))
        rest = np.concatenate([rest[: old.start], guess, rest[old.stop :]])
    rest[:, PITCH] += accent_pitch(changed, rest)
    return changed, rest
