"""Tokyo pitch from accent phrases, by the model of Fujisaki and Hirose (1984).

Log f0 is the sum of two responses: to phrase commands, which are impulses that open each breath group, and to accent
commands, which are steps that raise the high morae of each accent phrase.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from studio.text.japanese.kana import NUCLEI
from studio.text.japanese.phrases import AccentPhrase

type Floats = NDArray[np.float64]

_ALPHA = 3.0  # the phrase response's rate, per second
_BETA = 20.0  # the accent response's
_GAMMA = 0.9  # the accent response's ceiling
# Sizes are in log f0, and times in seconds.
_FIRST_PHRASE = 0.3
_PHRASE_AFTER_PAUSE = 0.22
_PHRASE_WITHOUT_PAUSE = 0.11
_FINAL_LOWERING = -0.14
_BREATH_GROUP = 14  # morae, after which a phrase command comes even with no pause
_ACCENTED = 0.48
_FLAT = 0.34
_QUESTION = 0.5
# What is left of the accent commands' height after an accented phrase, after a flat one, and at the least.
_DOWNSTEP = 0.76
_DRIFT = 0.95
_LOWEST = 0.5
_LEAD = 0.03  # of a command, before the mora boundary at which it is heard
_MEAN = 0.25
_SOUND_SECONDS = 0.08
_SILENCE_SECONDS = 0.3


def phrase_response(t: Floats) -> Floats:
    t = np.maximum(t, 0)
    return _ALPHA**2 * t * np.exp(-_ALPHA * t)


def accent_response(t: Floats) -> Floats:
    t = _BETA * np.maximum(t, 0)
    return np.minimum(1 - (1 + t) * np.exp(-t), _GAMMA)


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
    # Each command is a time and a size.
    phrase_commands = []
    accent_commands = []
    first = 0
    unbroken = 0  # morae since the last phrase command
    height = 1.0
    paused = True
    for phrase in phrases:
        own = morae[first : first + len(phrase.morae)]
        if paused:
            phrase_commands.append((own[0, 0] - 0.2, _PHRASE_AFTER_PAUSE if first else _FIRST_PHRASE))
            unbroken = 0
            height = 0.92 if first else 1.0
        elif unbroken >= _BREATH_GROUP:
            phrase_commands.append((own[0, 0] - 0.08, _PHRASE_WITHOUT_PAUSE))
            unbroken = 0
            height = max(height, 0.75)
        # The first mora is low, unless it bears the accent.
        rise = own[0, 0] if phrase.accent == 1 or len(own) == 1 else own[0, 1]
        size = height * (_ACCENTED if phrase.accent else _FLAT)
        accent_commands += [(rise - _LEAD, size), (own[phrase.accent - 1, 1] - _LEAD, -size)]
        height = max(_LOWEST, height * (_DOWNSTEP if phrase.accent else _DRIFT))
        first += len(own)
        unbroken += len(own)
        paused = bool(phrase.mark)
    if phrases[-1].mark == "?":
        accent_commands.append((max(morae[-1, 0], morae[-1, 1] - 0.14), _QUESTION))
    elif phrases[-1].mark == ".":
        phrase_commands.append((morae[-1, 1] - 0.4, _FINAL_LOWERING))
    phrase_component = _summed(phrase_response, phrase_commands, times)
    accent_component = _summed(accent_response, accent_commands, times)
    return phrase_component + accent_component - _MEAN


def _summed(response: Callable[[Floats], Floats], commands: list[tuple[float, float]], times: Floats) -> Floats:
    onsets, sizes = np.array(commands).T
    return response(times[:, None] - onsets) @ sizes


def even_seconds(phonemes: str) -> Floats:
    """A plain timing for each token, the edges included, for a sentence that nobody has said."""
    return np.array(
        [
            _SOUND_SECONDS,
            *(_SOUND_SECONDS if symbol.isalpha() else _SILENCE_SECONDS for symbol in phonemes),
            _SOUND_SECONDS,
        ]
    )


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
        reach = count if phrase.mark else count + 1
        own = nuclei[first : first + reach]
        for accent in range(count):
            tried = [*phrases[:index], phrase.accented(accent), *phrases[index + 1 :]]
            difference = token_pitch(tried, phonemes, seconds) - log_f0
            errors.append(np.cov(difference[own], ddof=0, aweights=weights[own]))  # its weighted variance
        accents.append(int(np.argmin(errors)))
        first += count
    return accents
