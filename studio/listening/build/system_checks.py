"""Whether the systems that a study names can say its sentences as asked."""

from collections.abc import Collection

from studio.core.errors import StudioError
from studio.listening.build.findings import Findings
from studio.listening.design.conditions import VOICE_SUFFIX, Condition
from studio.systems import OutsideSource, Registry, System
from studio.systems.arguments import checked_settings
from studio.text import get_language, language_of, passages, prepare

_SYMBOLS_A_SECOND = 15  # letters or phonemes


def estimate_seconds(items: dict[str, str], systems: Collection[System], findings: Findings) -> dict[str, float]:
    """Each sentence's rough length. It is read as the systems will read it, so one that they cannot is a problem."""
    as_typed = all(isinstance(each.source, OutsideSource) and "phonemes" not in each.source.takes for each in systems)
    seconds = {}
    for item, text in items.items():
        with findings.collecting(f"Sentence {item}"):
            if as_typed:
                seconds[item] = sum(len(each.text) / _SYMBOLS_A_SECOND + each.pause for each in passages(text))
                continue
            chunks = prepare(text)
            seconds[item] = sum(len(chunk.phonemes) / _SYMBOLS_A_SECOND + chunk.pause for chunk in chunks)
            for note in chunks[0].notes:
                findings.remark("Sentences", item, note)
    return seconds


def find_system(condition: Condition, systems: Registry, sentences: Collection[str]) -> System:
    """The registered system, if each of the condition's settings would have its effect on every sentence."""
    name = condition.system or ""
    if name not in systems and name.lower() not in map(str.lower, systems):
        raise StudioError(f"there is no system {name!r}. Choose from {', '.join(systems)}, or add it with --systems.")
    system = systems.named(name)
    settings_but_voice = condition.settings | {"voice": None}
    asked = checked_settings(**settings_but_voice)
    if unused := sorted(condition.settings.keys() - system.takes):
        raise StudioError(f"{' and '.join(unused)} would have no effect on {system.title}. Leave that out.")
    if condition.voice_file:
        if "clone" not in system.takes:
            raise StudioError(f"{system.title} cannot use a cloned voice. Choose one of its own.")
    elif condition.voice and system.voices and condition.voice.lower() not in map(str.lower, system.voices):
        raise StudioError(
            f"{system.title} has no voice {condition.voice!r}. "
            f"Choose from {', '.join(system.voices)}, or name a saved voice's {VOICE_SUFFIX} file."
        )
    for language in sorted(set(map(language_of, sentences))):
        system.require(language)
        if not asked.predictor:
            continue
        predictors = system.source.predictors(language)
        if asked.predictor not in predictors:
            raise StudioError(
                f"{system.title} has no {asked.predictor} predictor for {get_language(language).name}. "
                f"Choose from {', '.join(predictors)}."
            )
    return system
