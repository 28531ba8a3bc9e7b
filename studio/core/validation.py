"""Settings checked against a pydantic model, with its findings put as sentences that a person can act on."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from studio.core.errors import StudioError

_SHOWN = 10
_COLLECTIONS: dict[type, str] = {dict: "settings", list: "a list"}
# By the start of pydantic's name for the fault; the first that fits is taken.
_REASONS = {
    "extra_forbidden": "there is no such setting. Check its spelling",
    "missing": "it is missing. Add it",
    "value_error": "{error}",
    "string_too_short": "it is empty. Fill it in",
    "string_too_long": "it is too long. Keep it to {max_length:,} characters",
    "string_type": "it must be text. Put quotes round text that has a colon",
    "too_short": "it needs at least {min_length}. Add more",
    "too_long": "there is room for {max_length:,}. Leave some out",
    "int_": "it must be a whole number, not {given}",
    "float_": "it must be a number, not {given}",
    "finite_number": "it must be a number, not {given}",
    "bool_": "it must be true or false, not {given}",
    "greater_than_equal": "it must be at least {ge:,}, not {given}",
    "greater_than": "it must be more than {gt:,}, not {given}",
    "less_than_equal": "it must be at most {le:,}, not {given}",
    "less_than": "it must be less than {lt:,}, not {given}",
    "literal_error": "it must be {expected}, not {given}",
    **dict.fromkeys(("tuple_type", "list_type"), "it must be a list. Start each entry with a dash"),
    **dict.fromkeys(("dict_type", "model_"), "it must be settings such as `name: value`, not {given}"),
    "": "{given} cannot be used here",
}


def validated[Model: BaseModel](model: type[Model], settings: Any, labels: Mapping[str, str] | None = None) -> Model:
    """The settings as a `model`, or an error that names each wrong one. `labels` are a form's names for them."""
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        faults = error.errors()
        # A list whose entries are wrong is also reported as too short.
        faults = [each for each in faults if each["type"] != "too_short"] or faults
        lines = [_sentence(fault, labels or {}) for fault in faults[:_SHOWN]]
        if len(faults) > _SHOWN:
            lines.append(f"There are {len(faults) - _SHOWN} more faults.")
        raise StudioError("\n".join(lines)) from error


def _sentence(fault: Mapping[str, Any], labels: Mapping[str, str]) -> str:
    parts = (str(part + 1) if isinstance(part, int) else labels.get(part, part) for part in fault["loc"])
    place = " ".join(part for part in parts if part != "[key]")
    given = _COLLECTIONS.get(type(fault["input"])) or f"“{str(fault['input'])[:60]}”"
    reason = next(text for start, text in _REASONS.items() if fault["type"].startswith(start))
    reason = reason.format(given=given, **fault.get("ctx", {}))
    return f"{place}: {reason}." if place else f"{reason}."
