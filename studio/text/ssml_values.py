"""What SSML's times, rates, pitches and volumes come to. A ValueError says what a tag needs instead."""

import math
import re
from dataclasses import replace

from studio.text.script import Manner

_STRENGTHS = {"none": 0.0, "x-weak": 0.05, "weak": 0.15, "medium": 0.35, "strong": 0.7, "x-strong": 1.2}
# The semitones, decibels and stretch of each level.
_EMPHASES = {"strong": (3, 3, 1.3), "moderate": (2, 2, 1.15), "none": (0, 0, 1), "reduced": (-1, -3, 0.9)}
_RATES = {"x-slow": 0.6, "slow": 0.8, "medium": 1.0, "default": 1.0, "fast": 1.25, "x-fast": 1.6}
_PITCHES = {"x-low": -5.0, "low": -2.5, "medium": 0.0, "default": 0.0, "high": 2.5, "x-high": 5.0}
_VOLUMES = {"silent": 0.0, "x-soft": -12.0, "soft": -6.0, "medium": 0.0, "default": 0.0, "loud": 4.0, "x-loud": 8.0}


def pause(values: dict[str, str]) -> float:
    """The seconds of a <break>."""
    if "time" in values:
        amount, unit = _quantity(values["time"])
        seconds = amount / {"s": 1, "ms": 1000}.get(unit, math.nan)
    else:
        seconds = _STRENGTHS.get(values.get("strength", "medium").lower(), math.nan)
    if math.isnan(seconds) or seconds < 0:
        raise ValueError(f"needs a time such as 500ms or 2s, or a strength from: {', '.join(_STRENGTHS)}")
    return seconds


def with_emphasis(manner: Manner, values: dict[str, str], notes: list[str]) -> Manner:
    """The manner inside an <emphasis>."""
    level = values.get("level", "moderate").lower()
    if level not in _EMPHASES:
        raise ValueError(f"has an unknown level. Choose from: {', '.join(_EMPHASES)}")
    semitones, decibels, stretch = _EMPHASES[level]
    return _changed(manner, semitones, decibels, stretch, notes)


def with_prosody(manner: Manner, values: dict[str, str], notes: list[str]) -> Manner:
    """The manner inside a <prosody>, as in SSML 1.1, section 3.2.4.

    Where the tags nest, changes add up. A named level, or a rate without a sign, starts from the voice's own.
    """
    pitch = values.get("pitch", "+0st").lower()
    volume = values.get("volume", "+0db").lower()
    rate = values.get("rate", "+0%").lower()
    if pitch in _PITCHES:
        manner = replace(manner, semitones=0.0)
    if volume in _VOLUMES:
        manner = replace(manner, decibels=0.0, silent=volume == "silent")
    if not rate.startswith(("+", "-")):
        manner = replace(manner, stretch=1.0)
    return _changed(manner, _semitones(pitch, notes), _decibels(volume), 1 / _rate(rate), notes)


def _changed(manner: Manner, semitones: float, decibels: float, stretch: float, notes: list[str]) -> Manner:
    """The manner with these changes added to its own, within the limits."""
    semitones += manner.semitones
    decibels += manner.decibels
    stretch *= manner.stretch
    limited = replace(
        manner,
        semitones=min(max(semitones, -12.0), 12.0),
        decibels=min(max(decibels, -12.0), 12.0),
        stretch=min(max(stretch, 0.25), 4.0),
    )
    if (limited.semitones, limited.decibels, limited.stretch) != (semitones, decibels, stretch):
        notes.append("Prosody is held within 12 semitones, 12 dB, and a rate of 25% to 400%.")
    return limited


def _rate(written: str) -> float:
    rate = _RATES.get(written, _ratio(written))
    if math.isnan(rate) or rate <= 0:
        raise ValueError(f"needs a rate such as 80% or +20%, or one of: {', '.join(_RATES)}")
    return rate


def _semitones(written: str, notes: list[str]) -> float:
    amount, unit = _quantity(written)
    if unit == "hz":
        notes.append("A pitch in hertz is not supported, and is left out. Use semitones, as in +2st.")
        return 0.0
    if unit == "%" and amount > -100:
        return 12 * math.log2(1 + amount / 100)
    if unit != "st" and written not in _PITCHES:
        raise ValueError(f"needs a pitch such as +2st or -10%, or one of: {', '.join(_PITCHES)}")
    return _PITCHES.get(written, amount)


def _decibels(written: str) -> float:
    amount, unit = _quantity(written)
    if unit == "%" and _ratio(written) > 0:
        return 20 * math.log10(_ratio(written))
    if unit != "db" and written not in _VOLUMES:
        raise ValueError(f"needs a volume such as +6dB, or one of: {', '.join(_VOLUMES)}")
    return _VOLUMES.get(written, amount)


def _ratio(written: str) -> float:
    """1.2, 120% and +20% are the same."""
    amount, unit = _quantity(written)
    if unit == "%":
        is_change = written.startswith(("+", "-"))
        return 1 + amount / 100 if is_change else amount / 100
    return math.nan if unit else amount


def _quantity(written: str) -> tuple[float, str]:
    """The number and its unit. The number is NaN if there is none."""
    found = re.fullmatch(r"([+-]?(?:\d{1,9}\.?\d{0,20}|\.\d{1,20})) ?([a-z%]*)", written.lower())
    return (float(found[1]), found[2]) if found else (math.nan, "?")
