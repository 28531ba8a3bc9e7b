"""A study's settings, conditions and completion codes, and whom to pay: for its page and for the exports."""

from urllib.parse import quote

import pandas as pd

from studio.listening.analysis.exports import Exports
from studio.listening.analysis.ratings import to_csv
from studio.listening.design.conditions import SPEAKING, Condition
from studio.listening.design.endings import ENDINGS
from studio.listening.design.schedule import count_trials
from studio.listening.design.trials import Stimulus
from studio.listening.markup import Table, escape_markdown, markdown
from studio.listening.sitting import read_sittings
from studio.listening.study import Study

_SETTINGS = ("system", "resynthesize", "vocoder", *SPEAKING)


def settings_table(study: Study) -> Table:
    design = study.design
    manifest = study.manifest
    checks = []
    if design.headphone_check:
        checks.append("headphones")
    if design.attention_checks:
        checks.append("attention")
    facts = {
        "Built": study.built,
        "Test": design.test.title,
        "Question": study.texts["question"],
        "Scale, lowest first": ", ".join(study.labels),
        "Language": design.language,
        "Sentences": f"{len(manifest.items)}; a listener hears {manifest.blocks} of each condition or pair",
        "Trials per listener": str(count_trials(design, manifest.blocks)),
        "Listeners wanted": str(design.listeners),
        "Checks": " and ".join(checks) or "none",
        "Stimuli": f"{manifest.sample_rate} Hz, {manifest.lufs:.1f} LUFS",
        "Questionnaire": "; ".join(map(str, design.questionnaire)) or "none",
        "Consent": study.texts["consent"],
        **{f"Text: {name}": text for name, text in design.texts.items()},
        **{f"Prompt: {name}": prompt for name, prompt in design.prompts.items()},
        **{f"Installed when built: {name}": digest for name, digest in manifest.shipped_weights.items()},
    }
    return [["Setting", "Value"], *map(list, facts.items())]


def conditions_table(study: Study) -> Table:
    """From the stimuli's own provenance, so that it says what really spoke."""
    rows = [_condition_row(study, condition) for condition in study.design.conditions]
    return [["Condition", "Source", "Spoken by", "Weights (SHA-256)"], *rows]


def _condition_row(study: Study, condition: Condition) -> list[str]:
    label = study.design.label(condition)
    origins = [study.stimuli[Stimulus(label, item)].origin for item in study.manifest.items]

    def values_of(key: str) -> str:
        values = [str(origin[key]) for origin in origins if origin.get(key, "") != ""]
        return ", ".join(dict.fromkeys(values))

    name = condition.name
    if condition.reference:
        name += " (the reference)" if label == condition.name else f" ({label})"
    source = " · ".join(f"{key}: {values_of(key)}" for key in _SETTINGS if values_of(key))
    return [name, source or "your audio", values_of("spoken_by"), values_of("weights")]


def endings_table(study: Study) -> Table:
    """What to register with a crowd platform."""
    rows = []
    for ending, title in ENDINGS.items():
        shared = study.completion(ending)
        own = study.completion(ending, "a listener", "a participant")
        if own.code == shared.code:
            rows.append([title, shared.code or "", shared.redirect or ""])
        else:  # a study of format 1 gave even a platform's listeners codes of their own
            rows.append([title, "one for each listener", study.design.redirect or ""])
    return [["Ending", "Code", "Redirect"], *rows]


def to_approve(study: Study) -> list[str]:
    """The participants who are owed their pay, whether or not their ratings count.

    An id is whatever came in a link, so it is escaped as in one, and can never pass for two.
    """
    sittings = read_sittings(study)
    return [quote(each.participant, safe="@") for each in sittings if each.participant and each.is_owed_pay]


def description_exports(study: Study) -> Exports:
    """The files that say what a study was. They hold none of its secrets."""
    sentences = pd.DataFrame(study.manifest.items.items(), columns=["item", "text"])
    return {
        "study.md": lambda: _description(study).encode(),
        "sentences.csv": lambda: to_csv(sentences).encode(),
        "approve.txt": lambda: "".join(f"{participant}\n" for participant in to_approve(study)).encode(),
    }


def _description(study: Study) -> str:
    sentences = [["item", "text"], *map(list, study.manifest.items.items())]
    tables = map(markdown, (settings_table(study), conditions_table(study), sentences))
    notes = map(escape_markdown, study.manifest.notes)
    return "\n\n".join([f"# {escape_markdown(study.design.title)}", *tables, *notes])
