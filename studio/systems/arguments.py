"""Checks on what callers pass to the engine. Each gives the value back, or an error that lists what is allowed."""

from collections.abc import Collection, Mapping
from numbers import Integral, Real

from studio.audio.voice import MAX_NAME, Voice
from studio.core.errors import StudioError
from studio.systems.checkpoints import PREDICTORS
from studio.systems.protocol import Settings
from studio.systems.style import parse_style, style_text
from studio.systems.vocoders import VOCODERS

MAX_STYLE = 500  # characters
MAX_STEPS = 200
MAX_ITERATIONS = 8
MAX_SEED = 2**63 - 1
MIN_SPEED = 0.25
MAX_SPEED = 4.0


def one_of(value: object, choices: Collection[str], what: str) -> str:
    """The choice that a value names, in any case."""
    found = [choice for choice in choices if isinstance(value, str) and choice.lower() == value.strip().lower()]
    if not found:
        raise StudioError(f"There is no {what} {value!r}. Choose from: {', '.join(choices)}.")
    return str(value) if value in found else found[0]


def whole(value: object, what: str, lowest: int, highest: int) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise StudioError(f"{what} must be a whole number from {lowest} to {highest}, not {value!r}.")
    return int(value)


def optional_whole(value: object, what: str, highest: int) -> int | None:
    return None if value is None else whole(value, what, 1, highest)


def _optional_switch(value: object, what: str) -> bool | None:
    if not isinstance(value, bool | None):
        raise StudioError(f"{what} must be True or False, not {value!r}.")
    return value


def seed_of(value: object) -> int:
    return whole(value, "The seed", 0, MAX_SEED)


def speed_of(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not MIN_SPEED <= float(value) <= MAX_SPEED:
        raise StudioError(f"The speed must be a number from {MIN_SPEED:g} to {MAX_SPEED:g}, not {value!r}.")
    return float(value)


def short_text(value: object, what: str, longest: int) -> str:
    if not isinstance(value, str | None):
        raise StudioError(f"{what} must be text, not {type(value).__name__}.")
    text = " ".join((value or "").encode(errors="replace").decode().split())
    if len(text) > longest:
        raise StudioError(f"{what} has {len(text):,} characters and the limit is {longest}. Shorten it.")
    return text


def checked_settings(
    voice: object = None,
    style: str | Mapping[str, object] | None = None,
    seed: object = None,
    speed: object = None,
    steps: object = None,
    iterations: object = None,
    prompt: object = None,
    predictor: object = None,
    prior_preservation: object = None,
    prosody_model: object = None,
    stop_step: object = None,
    ssl_vocoder: object = None,
) -> Settings:
    """All that can be checked before the system is known."""
    described = short_text(style_text(style), "The style", MAX_STYLE)
    parse_style(described)
    if not isinstance(voice, Voice):
        voice = short_text(voice, "The voice", MAX_NAME) or None
    return Settings(
        voice=voice,
        style=described or None,
        seed=None if seed is None else seed_of(seed),
        speed=None if speed is None else speed_of(speed),
        steps=optional_whole(steps, "Steps", MAX_STEPS),
        iterations=optional_whole(iterations, "Iterations", MAX_ITERATIONS),
        prompt=short_text(prompt, "The prompt", MAX_NAME) or None,
        predictor=None if predictor is None else one_of(predictor, PREDICTORS, "predictor"),
        prior_preservation=_optional_switch(prior_preservation, "prior_preservation"),
        prosody_model=_optional_switch(prosody_model, "prosody_model"),
        stop_step=optional_whole(stop_step, "The step to stop at", MAX_STEPS),
        ssl_vocoder=None if ssl_vocoder is None else one_of(ssl_vocoder, VOCODERS, "vocoder"),
    )
