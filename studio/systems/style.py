"""The axes and the emotions of a style, and values that are set by hand.

A style is always text, so that it travels through every interface alike. Values are written in it as `axis=value`, and
take the place of what the words around them say of that axis: "cheerful, speed=-0.5".
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from studio.core.errors import StudioError

GENDERS = ("female", "male")
GRADES = {
    "pitch": ("low", "normal", "high"),
    "speed": ("slow", "normal", "fast"),
    "volume": ("quiet", "normal", "loud"),
    "liveliness": ("flat", "normal", "lively"),
    "effort": ("soft", "normal", "forceful"),
    "size": ("small", "normal", "big"),
}
AXES = tuple(GRADES)
EMOTIONS = ("happy", "sad", "angry", "afraid")
WIDEST = 1.35  # units either way, on each axis
NOTICEABLE = 0.3  # a value nearer to zero is called normal
SOFTEST = 1.0  # an effort of minus this is still fully voiced
WHISPER = 1.3  # an effort of minus this has no voicing left
# What one unit stands for in the training speech: pitch, speed, volume, the pitch's spread and the formants' fall.
UNIT_SEMITONES = 3.0
UNIT_SPEED = 1.28
UNIT_DB = 5.5
UNIT_SPREAD = 0.62
UNIT_SIZE = 1.11
TILT_HZ = (450, 2800)  # the slope of the spectrum changes between these
PRESSED_DB = 3.2  # an octave, for each unit of effort above normal
LAX_DB = 2.2  # an octave, for each unit below

_SETTING = re.compile(r"\b([^\W\d]+)\s*=\s*([-+−]?\d+,\d+(?![\d.])|[^\s,;]*[^\s,;.]|)")


@dataclass(frozen=True)
class Style:
    description: str
    values: Mapping[str, float]
    gender: str | None = None


def grade(axis: str, value: float) -> str:
    """An axis's value in words. An emotion's is its name."""
    if axis in EMOTIONS:
        return axis
    low, normal, high = GRADES[axis]
    if value <= -NOTICEABLE:
        return low
    return high if value >= NOTICEABLE else normal


def style_text(style: str | Mapping[str, object] | None) -> str:
    """A mapping may hold the axes, the emotions, a `gender` and a `description`."""
    if isinstance(style, Mapping):
        settings = (f"{name}={value}" for name, value in style.items() if name != "description" and value is not None)
        parts = [str(style.get("description") or ""), " ".join(settings)]
        return ", ".join(part for part in parts if part)
    if not isinstance(style, str | None):
        raise StudioError(f"The style must be text or a mapping of its values, not {type(style).__name__}.")
    return style or ""


def parse_style(text: str) -> Style:
    values = {}
    gender = None
    for setting in _SETTING.finditer(text):
        name = setting[1].lower()
        value = setting[2].lower()
        if name == "gender":
            if value not in GENDERS:
                raise StudioError(f"A style's gender is {' or '.join(GENDERS)}, not {value!r}.")
            gender = value
        elif name in (*AXES, *EMOTIONS):
            values[name] = _amount(name, value)
        else:
            raise StudioError(
                f"A style has no value called {name!r}. Choose from: gender, {', '.join(AXES + EMOTIONS)}."
            )
    words = _SETTING.sub(" ", text)
    description = " ".join(words.split()).strip(" ,;")
    if (values or gender) and not any(map(str.isalnum, words)):
        description = ""  # only the marks between the values are left
    return Style(description, values, gender)


def _amount(axis: str, value: str) -> float:
    try:
        amount = float(value.replace("−", "-").replace(",", "."))
    except ValueError:
        amount = math.nan
    if axis in EMOTIONS and not 0 <= amount <= WIDEST:
        raise StudioError(f"A style's {axis} is a number from 0 to {WIDEST}, where 0 is none, not {value!r}.")
    if abs(amount) <= WIDEST:
        return amount
    raise StudioError(f"A style's {axis} is a number from -{WIDEST} to {WIDEST}, where 0 is normal, not {value!r}.")
