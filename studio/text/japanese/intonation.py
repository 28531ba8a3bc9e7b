"""Tokyo pitch from accent phrases, by Fujisaki's model: slow swells for breath groups, and a step for each phrase."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from studio.text.japanese.kana import NUCLEI
from studio.text.japanese.phrases import AccentPhrase

Floats = NDArray[np.float64]

_ALPHA, _BETA, _CEILING = 3.0, 20.0, 0.9  # Fujisaki and Hirose's constants: two rates a second, and a step's limit
# Sizes are in log f0, and times in seconds.
_FIRST_SWELL = 0.3
_SWELL_AFTER_PAUSE = 0.22
_SWELL_IN_PASSING = 0.11
_FINAL_LOWERING = -0.14
_BREATH_GROUP = 14  # morae, after which a new phrase swells even with no pause
_ACCENTED = 0.48
_FLAT = 0.34
_QUESTION = 0.5
_DOWNSTEP, _DRIFT, _LOWEST = 0.76, 0.95, 0.5  # what is left of a step's height after an accented and a flat phrase
_LEAD = 0.03  # of a command, before the mora boundary at which it is heard
_MEAN = 0.25
_SOUND = 0.08
_SILENCE = 0.3


def phrase_response(t: Floats) -> Floats:
    t = np.maximum(t, 0)
    return _ALPHA**2 * t * np.exp(-_ALPHA * t)


def accent_response(t: Floats) -> Floats:
    t = _BETA * np.maximum(t, 0)
    return np.minimum(1 - (1 + t) * np.exp(-t), _CEILING)


def mora_tokens(phonemes: str) -> NDArray[np.int64]:
    """(morae, 2): each mora's first token, and the one after its last. Token 0 is the edge."""
    spans = []
    start = 1
    for token, symbol in enumerate(phonemes, 1):
        if symbol in NUCLEI:
            spans.append((start, token + 1))
        if symbol in NUCLEI or not symbol.isalpha():
            start = token + 1
    return np.array(spans)


def contour(phrases: Sequence[AccentPhrase], morae: Floats, times: Floats) -> Floats:
    """Log f0 about the voice's mean at `times`. `morae` is (morae, 2): when each starts and ends."""
    swells, steps = [], []  # each a time and a size
    first = 0
    unbroken = 0
    height = 1.0
    paused = True
    for phrase in phrases:
        own = morae[first : first + len(phrase.morae)]
        if paused:
            swells.append((own[0, 0] - 0.2, _SWELL_AFTER_PAUSE if first else _FIRST_SWELL))
            unbroken = 0
            height = 0.92 if first else 1.0
        elif unbroken >= _BREATH_GROUP:
            swells.append((own[0, 0] - 0.08, _SWELL_IN_PASSING))
            unbroken = 0
            height = max(height, 0.75)
        # The first mora is low, unless it bears the accent.
        rise = own[0, 0] if phrase.accent == 1 or len(own) == 1 else own[0, 1]
        size = height * (_ACCENTED if phrase.accent else _FLAT)
        steps += [(rise - _LEAD, size), (own[phrase.accent - 1, 1] - _LEAD, -size)]
        height = max(_LOWEST, height * (_DOWNSTEP if phrase.accent else _DRIFT))
        first = first + len(own)
        unbroken = unbroken + len(own)
        paused = bool(phrase.mark)
    if phrases[-1].mark == "?":
        steps.append((max(morae[-1, 0], morae[-1, 1] - 0.14), _QUESTION))
    elif phrases[-1].mark == ".":
        swells.append((morae[-1, 1] - 0.4, _FINAL_LOWERING))
    (swell_at, swell) = np.array(swells).T
    (step_at, step) = np.array(steps).T
    return phrase_response(times[:, None] - swell_at) @ swell + accent_response(times[:, None] - step_at) @ step - _MEAN


def even_seconds(phonemes: str) -> Floats:
    """A plain timing for each token, the edges included, for a sentence that nobody has said."""
    return np.array([_SOUND, *(_SOUND if symbol.isalpha() else _SILENCE for symbol in phonemes), _SOUND])


def token_pitch(phrases: Sequence[AccentPhrase], phonemes: str, seconds: Floats) -> Floats:
    """The contour in the middle of each token, given how long each lasts."""
    edges = np.concatenate([[0], seconds.cumsum()])
    return contour(phrases, edges[mora_tokens(phonemes)], edges[:-1] + seconds / 2)


def nearest_accents(
    phrases: Sequence[AccentPhrase], phonemes: str, seconds: Floats, log_f0: Floats, weights: Floats
) -> list[int]:
    """The accent that each phrase is heard with: that whose contour is nearest to the tokens' pitch, at any level.

    A fall can reach into the next phrase's first mora, so that counts too. `weights` say how voiced each token is.
    """
    nuclei = mora_tokens(phonemes)[:, 1] - 1
    first = 0
    accents = []
    for index, phrase in enumerate(phrases):
        count = len(phrase.morae)
        errors = []
        own = nuclei[first : first + count + (not phrase.mark)]
        for accent in range(count):
            tried = [*phrases[:index], phrase.accented(accent), *phrases[index + 1 :]]
            errors.append(np.cov((token_pitch(tried, phonemes, seconds) - log_f0)[own], ddof=0, aweights=weights[own]))
        accents.append(int(np.argmin(errors)))
        first += count
    return accents
