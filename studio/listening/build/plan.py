"""Checks a design against its files and systems, with no model loaded, and says what a sitting will be like."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from studio.audio.files import read_audio
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.listening.build.findings import Findings, listed
from studio.listening.build.recordings import find_files, inspect_files, match_files, measure
from studio.listening.build.system_checks import estimate_seconds, find_system
from studio.listening.design.design import MAX_ITEMS, Design
from studio.listening.design.endings import ENDINGS
from studio.listening.design.paths import Sources, is_audio, item_key
from studio.listening.design.schedule import prompts
from studio.listening.design.sentence_list import named_sentences
from studio.listening.design.size import StudySize, size_study
from studio.listening.design.translations import ENGLISH, shipped_language, shipped_prompt, translation
from studio.systems import Registry, System, load_registry
from studio.text import language_of, prepare

MAX_STIMULI = 20_000
_SURELY_TOO_LONG = 1.5  # a sentence whose estimated length is this many times the limit is refused without a try


@dataclass(frozen=True)
class Plan:
    """A design that has been checked, with all that its names and paths stand for."""

    design: Design
    size: StudySize
    items: dict[str, str]  # each sentence's text by its name; the text is empty where only files were given
    files: dict[str, dict[str, Path]]  # by condition, then item
    systems: dict[str, System]  # by condition
    voices: dict[str, Voice]  # saved voices, by condition
    seconds: dict[str, float]  # each sentence's estimated length, if a system speaks it
    prompts: dict[str, Path | str]  # each a file, or words to speak
    warnings: tuple[str, ...]

    @property
    def needs_studio(self) -> bool:
        has_spoken_prompt = any(isinstance(prompt, str) for prompt in self.prompts.values())
        return has_spoken_prompt or not all(condition.is_recorded for condition in self.design.conditions)


def plan_study(design: Design, sources: Sources, registry: Registry | None = None) -> Plan:
    """Raises one error that names every file, sentence, voice and setting that would stop the build."""
    findings = Findings()
    found = {each.name: find_files(each, sources, findings) for each in design.conditions if each.is_recorded}
    items = named_sentences(design.sentences) or _items_from_file_names(found)
    if len(items) > MAX_ITEMS or len(items) * len(design.conditions) > MAX_STIMULI:
        raise StudioError(f"A study has room for {MAX_ITEMS} sentences and {MAX_STIMULI} clips. Split this one.")

    files = {name: match_files(name, named, items, findings) for name, named in found.items()}
    clip_lengths = inspect_files(design, files, findings)
    systems, voices = _find_systems(design, items, sources, registry, findings)
    seconds = estimate_seconds(items, systems.values(), findings) if systems else {}
    speeds = [condition.speed or 1 for condition in design.conditions if condition.name in systems]
    clip_lengths += [length / speed for length in seconds.values() for speed in speeds]
    _check_lengths(design, seconds, min(speeds, default=1), findings)
    found_prompts = _find_prompts(design, sources, findings)
    _check_language(design, items, findings)
    _check_blindness(design, findings)
    _check_endings(design, findings)
    warnings = findings.warnings_or_raise()

    size = size_study(design, len(items), clip_seconds=fmean(clip_lengths))
    return Plan(
        design=design,
        size=size,
        items=items,
        files=files,
        systems=systems,
        voices=voices,
        seconds=seconds,
        prompts=found_prompts,
        warnings=(*warnings, *size.warnings),
    )


def _items_from_file_names(found: dict[str, dict[str, Path]]) -> dict[str, str]:
    """Where conditions spell an item's name differently, the first condition's spelling is kept."""
    names = {item_key(name): name for files in reversed(found.values()) for name in files}
    return dict.fromkeys(sorted(names.values()), "")


def _find_systems(
    design: Design, items: dict[str, str], sources: Sources, registry: Registry | None, findings: Findings
) -> tuple[dict[str, System], dict[str, Voice]]:
    systems = {}
    voices = {}
    for condition in design.conditions:
        if not condition.system:
            continue
        with findings.collecting(condition.name):
            registry = registry or load_registry()
            systems[condition.name] = find_system(condition, registry, items.values())
            if condition.voice_file:
                voices[condition.name] = Voice.load(sources.path(condition.voice_file))
    return systems, voices


def _check_lengths(design: Design, seconds: dict[str, float], slowest_speed: float, findings: Findings) -> None:
    limit = design.test.max_seconds
    too_long = [item for item, length in seconds.items() if length / slowest_speed > _SURELY_TOO_LONG * limit]
    if too_long:
        findings.problems.append(f"These sentences would last over {limit:g} s: {listed(too_long)}. Cut them.")


def _find_prompts(design: Design, sources: Sources, findings: Findings) -> dict[str, Path | str]:
    found: dict[str, Path | str] = {}
    for name in prompts(design):
        own = design.prompts.get(name)
        with findings.collecting(f"The prompt {name}"):
            if own is None:
                found[name] = shipped_prompt(design.language, name)
            elif is_audio(own):
                path = sources.path(own)
                measure(read_audio(path, design.test.max_seconds), path.name)
                found[name] = path
            else:
                language = prepare(own)[0].language
                if language != shipped_language(design.language):
                    remark = f"They are read as {translation(language).name}. Name a recording instead."
                    findings.remark("Prompts", name, remark)
                found[name] = own
    return found


def _check_language(design: Design, items: dict[str, str], findings: Findings) -> None:
    """Warns of what listeners would get in English, in a study that is in another language."""
    if not shipped_language(design.language):
        untranslated = {
            "texts": [name for name in translation().texts_for(design.kind) if name not in design.own_texts],
            "prompts": [name for name in prompts(design) if name not in design.prompts],
        }
        for what, names in untranslated.items():
            if names:
                findings.warnings.append(f"These {what} stay in English: {listed(names)}. Replace them under `{what}`.")
    elif design.language == ENGLISH:
        other_languages = {language_of(text) for text in items.values() if text} - {ENGLISH}
        if other_languages:
            name = translation(min(other_languages)).name
            findings.warnings.append(f"Listeners will read English. For {name}, set the language.")


def _check_blindness(design: Design, findings: Findings) -> None:
    """Warns if the owner's texts name a condition. A name of one or two letters would match by chance."""
    shown = " ".join([*design.own_texts.values(), *map(str, design.questionnaire)])
    names = [each.name for each in design.conditions if not each.reference and len(each.name) > 2]
    given_away = [name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", shown, re.I | re.ASCII)]
    if given_away:
        warning = f"Listeners will read the name of {listed(given_away)} in your texts. Reword them to be blind."
        findings.warnings.append(warning)


def _check_endings(design: Design, findings: Findings) -> None:
    completions = design.completions
    for ending, completion in completions.items():
        if completion.code and completion.registered_code not in (None, completion.code):
            codes = f"the code is {completion.code}, and its address has {completion.registered_code}"
            findings.problems.append(f"{ENDINGS[ending]}: {codes}. Make them agree.")
    if not design.redirect or completions["finished"].pattern:
        return  # either nobody is sent back to a platform, or everybody is
    if design.headphone_check and "failed_headphones" not in completions:
        findings.warnings.append("Whoever fails the headphone check is not sent back. Give that ending a redirect.")
    if design.attention_checks and "failed_attention" not in completions:
        findings.warnings.append("Whoever fails the attention checks is not sent back. Give that ending a redirect.")
