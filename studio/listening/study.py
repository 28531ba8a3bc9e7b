"""A study on disk: one folder, which can be copied to wherever it is served."""

import hmac
import os
import re
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from studio.core.errors import StudioError
from studio.core.paths import data_home
from studio.core.validation import validated
from studio.listening.design.design import Design
from studio.listening.design.endings import Completion, Ending, misses_to_reject
from studio.listening.design.schedule import Schedule
from studio.listening.design.translations import split_bars, translation
from studio.listening.design.trials import Stimulus
from studio.listening.json_files import Record, is_lasting, names_in, read_record, require_lasting, write_record

MANIFEST = "study.json"
STIMULI = "stimuli"
FORMAT = 3  # of the manifest; an older one takes the defaults of what was added
IDENTITY = r"[0-9a-f]{12}"  # random, so that the link says nothing and cannot be guessed


class StoredStimulus(BaseModel):
    condition: str
    item: str
    file: Annotated[str, Field(pattern=r"^\d+\.flac$")]
    frames: int
    audible_seconds: float  # from its start to its last sound
    origin: Record  # its provenance: the file or the system, the settings, the weights and the gain


class StudyManifest(BaseModel):
    id: Annotated[str, Field(pattern=f"^{IDENTITY}$")]
    secret: str  # seeds the order, and signs listeners' codes and the owner's links
    created: float
    design: Design
    items: Annotated[dict[str, str], Field(min_length=1)]  # each sentence's text, by its name
    blocks: Annotated[int, Field(ge=1)]  # sentences that a listener hears of each condition or pair
    minutes: float  # the estimated length of a sitting
    sample_rate: int
    lufs: float
    stimuli: list[StoredStimulus]
    texts: dict[str, str] = {}  # as they were when it was built, so that a newer studio asks the same question
    notes: tuple[str, ...] = ()  # warnings about the stimuli
    shared_code: bool = False  # whether listeners who have a participant id all finish with one code
    # Before format 3, one missed check ended as `failed_attention`, which had the code of `finished` unless it was
    # given its own. Such a study keeps that, since its codes are registered with a platform.
    own_attention_code: bool = False
    shipped_weights: dict[str, str] = {}  # format 1 has the installed checkpoints' digests, whichever spoke


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = validated(StudyManifest, read_record(folder / MANIFEST, newest=FORMAT))
        self.manifest = manifest
        self.id = manifest.id
        self.design = manifest.design
        shipped_texts = translation(self.design.language).texts_for(self.design.kind)
        self.texts = shipped_texts | manifest.texts | self.design.own_texts
        self.labels = split_bars(self.texts["labels"])
        self.stimuli = {Stimulus(each.condition, each.item): each for each in manifest.stimuli}
        self.schedule = Schedule(self.design, list(manifest.items), manifest.blocks, self.sign("schedule"))
        self.listeners_folder = folder / "listeners"
        self._closed = folder / "closed.json"

    def sign(self, *parts: object) -> str:
        """A value that depends on the parts, and that nobody can work out without the study's folder."""
        return hmac.new(self.manifest.secret.encode(), ascii(parts).encode(), "sha256").hexdigest()[:32]

    def signed(self, signature: str, *parts: object) -> bool:
        """Whether `sign` gives this signature for these parts."""
        return hmac.compare_digest(signature.encode(errors="replace"), self.sign(*parts).encode())

    def link(self, address: str, *, preview: bool = False, lab: bool = False) -> str:
        """The listeners' link on the server at `address`, or the owner's link for a preview or for a lab."""
        link = f"{address}/listen/{self.id}/"
        if preview:
            return f"{link}?preview={self.sign('preview')}"
        if lab:
            return f"{link}?lab={self.sign('lab')}"
        return link

    def path(self, stimulus: Stimulus) -> Path:
        return self.folder / STIMULI / self.stimuli[stimulus].file

    def stimulus_link(self, stimulus: Stimulus) -> str:
        """For the owner. It gives one clip, and no way to another."""
        file = self.stimuli[stimulus].file
        return f"{self.link('')}stimuli/{file}?key={self.sign('stimulus', file)}"

    def completion(self, ending: Ending, listener: str = "", participant: str | None = None) -> Completion:
        """The code and redirect of a listener's ending. With no listener, they are those to register with a platform.

        A platform knows its people by their id and accepts only codes that were registered with it, so they share
        one for each ending. For anyone else the code is the only proof, so each who finishes has their own.
        """
        completions = self.design.completions
        has_attention_code = "failed_attention" in completions or self.manifest.own_attention_code
        if ending == "failed_attention" and not has_attention_code:
            ending = "finished"

        shares_code = bool(participant) and self.manifest.shared_code
        is_personal = ending == "finished" and bool(listener) and not shares_code
        signature = self.sign("completion", listener if is_personal else ending)
        default_code = "C" + signature[:7].upper()

        completion = completions.get(ending, Completion())
        redirect = completion.redirect or completions["finished"].pattern
        return completion.model_copy(update={"redirect": redirect}).filled(default_code, participant)

    @property
    def misses_to_reject(self) -> int:
        return misses_to_reject(self.manifest.minutes)

    @property
    def built(self) -> str:
        return f"{datetime.fromtimestamp(self.manifest.created, UTC):%Y-%m-%d %H:%M} UTC"

    @property
    def is_open(self) -> bool:
        return not self._closed.exists()

    @property
    def state(self) -> str:
        return "open" if self.is_open and is_lasting(self.folder) else "closed"

    def set_open(self, is_open: bool) -> None:
        try:
            if is_open:
                require_lasting(self.folder)
                self._closed.unlink(missing_ok=True)
            else:
                write_record(self._closed, {})
        except OSError as error:
            raise StudioError(f"{self.folder} cannot be changed ({error.strerror}). Check the disk.") from error

    def delete(self) -> None:
        """Deletes the answers and the stimuli. Anything else that the owner put in the folder stays."""
        self.set_open(False)
        try:
            for folder in filter(Path.exists, (self.listeners_folder, self.folder / STIMULI)):
                shutil.rmtree(folder)
            (self.folder / MANIFEST).unlink()  # last, so that a deletion that was cut short can be repeated
            self._closed.unlink()
        except OSError as error:
            raise StudioError(f"{self.folder} cannot be deleted ({error.strerror}). Check the disk.") from error
        with suppress(OSError):
            self.folder.rmdir()


def studies_home() -> Path:
    return data_home() / "studies"


def study_folders(root: Path) -> list[Path]:
    """The studies under `root`, or `root` itself if it is one. A folder comes before its copies."""
    names = sorted(names_in(root), key=lambda name: not re.fullmatch(IDENTITY, name))
    candidates = [root, *(root / name for name in names)]
    return [folder for folder in candidates if os.path.isfile(folder / MANIFEST)]


def read_studies(root: Path) -> tuple[list[Study], list[str]]:
    """The studies under `root`, newest first, and what is wrong with any of them."""
    studies = dict[str, Study]()
    problems = []
    for folder in study_folders(root):
        try:
            study = Study(folder)
        except StudioError as error:
            problems.append(f"{folder.name}: {error}")
            continue
        if original := studies.get(study.id):
            problems.append(f"{folder.name} is a copy of {original.folder.name}, and is left out. Move it elsewhere.")
            continue
        studies[study.id] = study
        expected = {stimulus.file for stimulus in study.manifest.stimuli}
        if missing := expected - set(names_in(folder / STIMULI)):
            problems.append(f"{folder.name} lacks {len(missing)} of its stimuli. Copy the whole folder again.")
    return sorted(studies.values(), key=lambda study: -study.manifest.created), problems


def find_study(name: str | Path) -> Study:
    """The study with this folder or this id."""
    for folder in (Path(name), studies_home() / name):
        if os.path.isfile(folder / MANIFEST):
            return Study(folder)
    raise StudioError(f"There is no study {name}. Give a study's folder, or an id from `tts-studio study list`.")
