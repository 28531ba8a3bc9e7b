"""Checks a design against its files and systems, with no model loaded, and says what a sitting will be like."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.listening.design.design import MAX_ITEMS, Design
from studio.listening.design.endings import ENDINGS
from studio.listening.build.problems import Findings, some
from studio.listening.build.recordings import find_files, inspect_files, match_files, measure, read_clip
from studio.listening.design.schedule import count_trials, prompts, units
from studio.listening.design.sentence_list import named_sentences
from studio.listening.build.system_checks import estimate_seconds, find_system
from studio.listening.design.paths import Sources, is_audio, item_key
from studio.listening.design.translations import ENGLISH, shipped_language, shipped_prompt, wording
from studio.systems import Registry, System, load_registry
from studio.text import language_of, prepare

MAX_TRIALS = 500  # of a listener
MAX_STIMULI = 20_000
SITTING_MINUTES = 20  # ITU-T P.800
_DEFAULT_MINUTES = 15
_ANSWER_SECONDS = 3  # for each score
_INTRODUCTION_SECONDS = 75  # consent, level and headphones
_QUESTION_SECONDS = 10
_SURELY = 1.5  # times a limit: an estimate of a sentence's length that need not be tried


@dataclass(frozen=True)
class Plan:
    design: Design
    items: dict[str, str]  # name to text, which is empty where only files were given
    files: dict[str, dict[str, Path]]  # by condition, then item
    voices: dict[str, Voice]  # saved voices, by condition
    blocks: int  # sentences that a listener hears of each condition or pair
    minutes: float
    warnings: tuple[str, ...]
    systems: dict[str, System] = field(default_factory=dict)  # by condition
    seconds: dict[str, float] = field(default_factory=dict)  # each sentence's, as estimated
    prompts: dict[str, Path | str] = field(default_factory=dict)  # each a file, or words to speak

    @property
    def needs_studio(self) -> bool:
        spoken = any(isinstance(prompt, str) for prompt in self.prompts.values())
        return spoken or not all(condition.is_recorded for condition in self.design.conditions)

    @property
    def figures(self) -> dict[str, str]:
        design = self.design
        all_units = units(self.design)
        shares = [sum(name in unit for unit in all_units) * self.blocks * design.listeners for name in design.rated]
        return {
            "Sentences": str(len(self.items)),
            "Trials per listener": str(count_trials(design, self.blocks)),
            "Ratings per system": " to ".join(map(str, sorted(set(shares)))),
            "Estimated minutes": str(math.ceil(self.minutes)),
        }


def plan_study(design: Design, sources: Sources, registry: Registry | None = None) -> Plan:
    """Raises one error that names every file, sentence, voice and setting that would stop the build."""
    findings = Findings()
    found = {each.name: find_files(each, sources, findings) for each in design.conditions if each.is_recorded}
    items = named_sentences(design.sentences)
    if not items:
        names = {item_key(name): name for files in reversed(found.values()) for name in files}
        items = dict.fromkeys(sorted(names.values()), "")
    if len(items) > MAX_ITEMS or len(items) * len(design.conditions) > MAX_STIMULI:
        raise StudioError(f"A study has room for {MAX_ITEMS} sentences and {MAX_STIMULI} clips. Split this one.")

    files = {name: match_files(name, named, items, findings) for name, named in found.items()}
    lengths = inspect_files(design, files, findings)
    systems = dict[str, System]()
    voices = dict[str, Voice]()
    for condition in (each for each in design.conditions if each.system):
        with findings.collecting(condition.name):
            registry = registry or load_registry()
            systems[condition.name] = find_system(condition, registry, items.values())
            if condition.voice_file:
                voices[condition.name] = Voice.load(sources.path(condition.voice_file))
    seconds = estimate_seconds(items, systems.values(), findings) if systems else {}
    if seconds:
        speeds = [each.speed or 1 for each in design.conditions if each.name in systems]
        lengths += [length / speed for length in seconds.values() for speed in speeds]
        limit = design.test.max_seconds
        if long := [name for name, length in seconds.items() if length / min(speeds) > _SURELY * limit]:
            findings.problems.append(f"These sentences would last over {limit:g} s: {some(long)}. Cut them.")
    spoken = _prompts(design, sources, findings)
    _check_wording(design, items, findings)
    _check_endings(design, findings)
    warnings = list(findings.settle())

    clip_seconds = fmean(lengths)
    blocks = _blocks(design, len(items), clip_seconds, warnings)
    minutes = _minutes(design, blocks, clip_seconds)
    if minutes > SITTING_MINUTES:
        warnings.append(f"A sitting of over {SITTING_MINUTES} minutes tires listeners. Give each fewer sentences.")
    if blocks * design.listeners < len(items):
        warnings.append(f"It takes {math.ceil(len(items) / blocks)} listeners for every clip to be rated once.")
    return Plan(design, items, files, voices, blocks, minutes, tuple(warnings), systems, seconds, spoken)


def _prompts(design: Design, sources: Sources, findings: Findings) -> dict[str, Path | str]:
    found: dict[str, Path | str] = {}
    for name in prompts(design):
        with findings.collecting(f"The prompt {name}"):
            if (own := design.prompts.get(name)) is None:
                found[name] = shipped_prompt(design.language, name)
            elif is_audio(own):
                found[name] = path = sources.path(own)
                measure(read_clip(path, path.name, design), path.name)
            else:
                found[name] = own
                if (read_as := prepare(own)[0].language) != shipped_language(design.language):
                    findings.remark(
                        "Prompts", name, f"They are read as {wording(read_as).name}. Name a recording instead."
                    )
    return found


def _check_wording(design: Design, items: dict[str, str], findings: Findings) -> None:
    if not shipped_language(design.language):
        left = [name for name in wording().of(design.kind) if name not in design.own_texts]
        for what, names in (("texts", left), ("prompts", [n for n in prompts(design) if n not in design.prompts])):
            if names:
                findings.warnings.append(f"These {what} stay in English: {some(names)}. Replace them under `{what}`.")
    elif design.language == ENGLISH and (others := {language_of(text) for text in items.values() if text} - {ENGLISH}):
        findings.warnings.append(f"Listeners will read English. For {wording(min(others)).name}, set the language.")
    shown = " ".join([*design.own_texts.values(), *map(str, design.questionnaire)])
    names = [each.name for each in design.conditions if not each.reference and len(each.name) > 2]
    if named := [name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", shown, re.I | re.ASCII)]:
        findings.warnings.append(
            f"Listeners will read the name of {some(named)} in your texts. Reword them to be blind."
        )


def _check_endings(design: Design, findings: Findings) -> None:
    completions = design.completions
    for ending, each in completions.items():
        if each.code and each.registered_code not in (None, each.code):
            codes = f"the code is {each.code}, and its address has {each.registered_code}"
            findings.problems.append(f"{ENDINGS[ending]}: {codes}. Make them agree.")
    if not design.redirect or completions["finished"].pattern:
        return
    if design.headphone_check and "failed_headphones" not in completions:
        findings.warnings.append("Whoever fails the headphone check is not sent back. Give that ending a redirect.")
    if design.attention_checks and "failed_attention" not in completions:
        findings.warnings.append("Whoever fails the attention checks is not sent back. Give that ending a redirect.")


def _minutes(design: Design, blocks: int, clip_seconds: float) -> float:
    test = design.test
    clips = len(units(design)[0])
    played = clips + 1 if test.open_reference else clips
    trial = played * test.layout.plays * clip_seconds + test.layout.count_scores(clips) * _ANSWER_SECONDS
    introduction = _INTRODUCTION_SECONDS + _QUESTION_SECONDS * len(design.questionnaire)
    return (introduction + (test.practice + count_trials(design, blocks)) * trial) / 60


def _blocks(design: Design, items: int, clip_seconds: float, warnings: list[str]) -> int:
    width = len(units(design))
    blocks = design.sentences_per_listener
    if blocks is None:
        possible = range(2, min(items, MAX_TRIALS // width) + 1)
        blocks = max((n for n in possible if _minutes(design, n, clip_seconds) <= _DEFAULT_MINUTES), default=1)
        if design.test.layout.side_by_side and 1 < blocks < items:
            blocks -= blocks % 2  # so that each listener hears each order equally often
    elif blocks > items:
        warnings.append(f"There are only {items} sentences, so each listener hears all of them.")
        blocks = items
    if blocks * width > MAX_TRIALS:
        raise StudioError(
            f"A listener would get {blocks * width} trials, and the limit is {MAX_TRIALS}. "
            "Use fewer conditions, or fewer sentences per listener."
        )
    return blocks
