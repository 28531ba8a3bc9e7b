"""A study in the making: all that the form's own fields do not hold, and the files that it was given."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.files import portable_name
from studio.core.validation import validated
from studio.listening.design.conditions import SPEAKING, VOICE_SUFFIX, Condition
from studio.listening.design.design import MAX_CONDITIONS, Design
from studio.listening.design.kinds import REFERENCE
from studio.listening.design.paths import Sources, contents, is_audio, is_clutter, path_inside, unpack
from studio.listening.design.sentence_list import as_line
from studio.listening.design.study_file import StudyFile
from studio.listening.markup import pluralize
from studio.server.context import AppContext
from studio.systems import System
from studio.systems.vocoders import DEFAULT_VOCODER, VOCODERS
from studio.ui.workspace import TabState

if TYPE_CHECKING:
    from studio.listening.analysis.ratings import Ratings
    from studio.listening.build.plan import Plan

_FEATURES = {"ssl": "SSL", "mel": "mel"}
FIELD_LABELS = {
    "name": "Name",
    "steps": "Diffusion steps",
    "iterations": "Vocoder iterations",
    "seed": "Seed",
    "speed": "Speed",
    "style": "Style",
}


class Draft:
    def __init__(self, parent: Path | None = None) -> None:
        self.parent = parent  # of the folder that its files go in
        self.conditions: list[Condition] = []
        self.loaded: Design | None = None  # the study file that last filled the form
        self.notes: tuple[str, ...] = ()  # on what was changed or left out in loading it
        self.carried: dict[str, dict[str, str]] = {}  # its texts and prompts, for which the form has no field
        self.sentences: list[str] = []  # as the form has them
        # What came from Compare or is safe in a built study, and so makes way for Compare's next cards.
        self._replaceable_conditions: set[str] = set()
        self._replaceable_sentences: set[str] = set()
        self.plan: Plan | None = None  # the one that the owner was last shown
        self.pilots: dict[str, Ratings] = {}  # uploaded, by file name
        self._directory: tempfile.TemporaryDirectory[str] | None = None  # deleted with the draft

    @property
    def sources(self) -> Sources:
        if not self._directory:
            assert self.parent
            self.parent.mkdir(parents=True, exist_ok=True)
            self._directory = tempfile.TemporaryDirectory(prefix="draft-", dir=self.parent)
        return Sources(Path(self._directory.name), Path(self._directory.name))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.sources.base))

    def load(self, file: StudyFile) -> None:
        """Takes the place of all that was here. The file must lie in one of the draft's folders."""

        def moved(name: str) -> str:
            """A path of the file's, as a path from the draft's folder."""
            return self._relative(file.sources.path(name))

        def relocated(condition: Condition) -> Condition:
            paths: dict[str, Any] = {}
            if condition.folder:
                paths["folder"] = moved(condition.folder)
            if condition.files:
                paths["files"] = {item: moved(name) for item, name in condition.files.items()}
            if condition.voice_file:
                paths["voice"] = moved(condition.voice_file)
            return condition.model_copy(update=paths)

        design = file.design
        prompts = {name: moved(prompt) if is_audio(prompt) else prompt for name, prompt in design.prompts.items()}
        self.conditions = list(map(relocated, design.conditions))
        self.carried = {name: own for name, own in (("texts", design.texts), ("prompts", prompts)) if own}
        self.loaded = design
        self.notes = file.notes
        self.sentences = list(design.sentences)
        self.plan = None
        self._replaceable_conditions.clear()
        self._replaceable_sentences.clear()

    def take_cards(self, cards: Sequence[tuple[System, Mapping[str, Any]]], sentence: str) -> bool:
        """Starts a study from Compare's cards. Returns whether it kept work of the owner's that is in no study yet."""
        self.conditions = [each for each in self.conditions if each.name not in self._replaceable_conditions]
        own_conditions = {each.name for each in self.conditions}
        for system, settings in cards:
            self.add_system(settings["name"], system, settings)
        self._replaceable_conditions = {each.name for each in self.conditions} - own_conditions

        has_own_sentences = not self._replaceable_sentences.issuperset(self.sentences)
        if not has_own_sentences:
            self.sentences = [as_line(sentence)]
            self._replaceable_sentences = set(self.sentences)
        self.plan = None
        return bool(own_conditions) or has_own_sentences

    def mark_built(self, design: Design) -> None:
        self._replaceable_conditions = {each.name for each in design.conditions}
        self._replaceable_sentences = {*self.sentences, *design.sentences}
        self.plan = None

    def add_system(self, name: str, system: System, asked: Mapping[str, Any]) -> bool:
        """Leaves out the settings that this system does not take. Returns False if the condition is there already."""
        settings = {key: asked[key] for key in SPEAKING if key in system.takes and asked.get(key) not in (None, "")}
        voice = settings.pop("voice", None)
        if isinstance(voice, Voice) and "clone" in system.takes:
            path = self.sources.base / voice.identity[:16] / (portable_name(voice.name) + VOICE_SUFFIX)
            settings["voice"] = self._relative(voice.save(path))
        elif isinstance(voice, str) and (voice in system.voices or not system.voices):
            settings["voice"] = voice
        added = self._condition(name or system.title, system=system.name, **settings)
        if any(each.system == added.system and each.settings == added.settings for each in self.conditions):
            return False
        self.conditions.append(added)
        return True

    def add_resynthesis(self, name: str, features: str, vocoder: str, iterations: str | None) -> None:
        name = name or f"{VOCODERS[vocoder]} {_FEATURES[features]}"
        self.conditions.append(self._condition(name, resynthesize=features, vocoder=vocoder, iterations=iterations))

    def add_files(self, name: str, uploads: Sequence[Path]) -> None:
        """Loose clips make one condition, and each zip is taken as a folder."""
        clips = [path for path in uploads if path.suffix.lower() != ".zip"]
        if twice := [each for each, count in Counter(path.name for path in clips).items() if count > 1]:
            raise StudioError(f"Two files are called {twice[0]}. Add one folder at a time, or zip the folders.")
        folders = [(path.stem, unpack(path, self.sources.scratch)) for path in uploads if path not in clips]
        if clips:
            folders.insert(0, ("Recordings", self._keep({path.name: path for path in clips})))
        self._add_folders(name, folders)

    def add_folder(self, name: str, uploads: Sequence[Path], paths: Sequence[str]) -> None:
        """`paths` says where each upload lay in the folder that was chosen."""
        if len(paths) != len(uploads):
            raise StudioError("Not all of the folder arrived. Choose it again, or zip it.")
        folders = contents(self._keep(dict(zip(paths, uploads, strict=True))))
        self._add_folders(name, [(folder.name, folder) for folder in folders])

    def toggle_reference(self, name: str) -> None:
        self.conditions = [
            each.model_copy(update={"reference": each.name == name and not each.reference}) for each in self.conditions
        ]

    def remove(self, name: str) -> None:
        self.conditions = [each for each in self.conditions if each.name != name]
        self._replaceable_conditions.discard(name)

    def summary(self, condition: Condition) -> str:
        settings = condition.settings
        if condition.resynthesize:
            vocoder = VOCODERS[settings.pop("vocoder", DEFAULT_VOCODER)]
            features = _FEATURES[condition.resynthesize]
            parts = [f"The reference, rebuilt by {vocoder} from {features} features"]
        elif condition.system:
            voice = settings.pop("voice", "")
            parts = [condition.system, Path(voice).stem if condition.voice_file else voice]
        else:
            folder = self.sources.base / (condition.folder or "")
            count = len(condition.files or _clips_by_folder(folder).get(folder, ()))
            parts = ["Your audio", f"{count} {pluralize('clip', count)}" if count else folder.name]
        parts += [f"{key}: {value}" for key, value in settings.items()]
        return " · ".join(part for part in parts if part)

    def _keep(self, uploads: Mapping[str, Path]) -> Path:
        """Copies the clips among the uploads into a new folder, each under its relative path."""
        folder = self.new_folder()
        for name, upload in uploads.items():
            path = path_inside(folder, name)
            if path and is_audio(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(upload, path)
        return folder

    def _add_folders(self, name: str, tops: Sequence[tuple[str, Path]]) -> None:
        """Every folder that holds clips becomes a condition. If there is only one, it gets the owner's `name`."""
        found = [labelled for top_name, top in tops for labelled in _labelled_folders(top, top_name)]
        if not found:
            raise StudioError("There is no audio in that. Choose clips, or a folder with one for each condition.")
        if len(found) + len(self.conditions) > MAX_CONDITIONS:
            raise StudioError(f"That has {len(found)} folders of clips, and a study has room for {MAX_CONDITIONS}.")
        for label, folder in found:
            label = name if name and len(found) == 1 else label
            self.conditions.append(self._condition(label, folder=self._relative(folder)))
            if label.lower() == REFERENCE and not any(each.reference for each in self.conditions):
                self.toggle_reference(self.conditions[-1].name)

    def _condition(self, name: str, **settings: Any) -> Condition:
        """A checked condition, with a number after its name if that is taken."""
        taken = {each.name.casefold() for each in self.conditions}
        free = name.strip()
        number = 1
        while free.casefold() in taken:
            number += 1
            free = f"{name.strip()} {number}"
        return validated(Condition, {"name": free, **settings}, FIELD_LABELS)

    def _relative(self, path: Path) -> str:
        return path.resolve().relative_to(self.sources.base.resolve()).as_posix()


@dataclass(frozen=True, eq=False)
class Drafts(TabState[Draft]):
    """Each tab's draft. Its files lie in the folder of the owner's visit, since the server clears any other."""

    app: AppContext

    def of(self, request: gr.Request) -> Draft:
        draft = super().of(request)
        draft.parent = self.app.caller(request).visit.folder
        return draft


def _labelled_folders(top: Path, top_name: str) -> list[tuple[str, Path]]:
    """The folders under `top` that hold clips, each labelled with as much of its path as tells it from the others."""
    paths = {folder: folder.relative_to(top).parts for folder in _clips_by_folder(top)}
    first_steps = Counter(parts[:1] for parts in paths.values())
    labelled = []
    for folder, parts in paths.items():
        if len(paths) == 1 or not parts:
            label = top_name
        elif first_steps[parts[:1]] == 1:
            label = parts[0]
        else:
            label = "/".join(parts)
        labelled.append((label, folder))
    return labelled


def _clips_by_folder(top: Path) -> dict[Path, list[Path]]:
    found: dict[Path, list[Path]] = {}
    for path in sorted(top.rglob("*")):
        if is_audio(path) and not is_clutter(path.relative_to(top)):
            found.setdefault(path.parent, []).append(path)
    return found
