"""The papers' systems, and any other checkpoint of their kinds."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from studio.core.checkpoint import Checkpoint, joint_digest, read_checkpoint
from studio.core.errors import StudioError
from studio.systems.protocol import NamedVoice, Source
from studio.systems.system import System
from studio.systems.vocoders import DEFAULT_VOCODER, SPEECH_VOCODER, vocoder_checkpoint

WHISPER = "openai/whisper-base"  # writes the transcripts of users' recordings
STYLE_ENCODER = "pl-tts-style"
PREDICTORS = ("bert", "adaptor", "dictionary")
_PRETRAINED = {"llm": "style", "bert": "bert", "ssl": "ssl"}  # a config's setting, and the part that it names


@dataclass(frozen=True)
class Kind:
    title: str
    paper: str
    summary: str
    takes: tuple[str, ...]  # beside what every kind takes
    helpers: tuple[str, ...]  # the roles of the other checkpoints that make its sound


KINDS = {
    "stable-tts": Kind(
        "Stable-TTS",
        "Han et al., ICASSP 2025",
        "Mel diffusion, with prosody continued from a clean prior sample",
        ("iterations", "prompt"),
        (SPEECH_VOCODER,),
    ),
    "pl-tts": Kind(
        "PL-TTS",
        "Li, Mao and Shi, Interspeech 2024",
        "Mel diffusion, steered by a Llama model that reads your style",
        ("iterations", "style"),
        (STYLE_ENCODER, SPEECH_VOCODER),
    ),
    "gst-bert-tts": Kind(
        "GST-BERT-TTS",
        "Ogura et al., Interspeech 2025",
        "BERT predicts pitch, energy and duration for the speaker's style tokens",
        ("iterations", "predictor"),
        (SPEECH_VOCODER,),
    ),
    "e3-tts": Kind("E3-TTS", "Gao et al., ASRU 2023", "Diffusion from plain text straight to the waveform", (), ()),
}


class CheckpointSource(Source):
    """One kind of model, with a folder for each language that it speaks and one for each helper's role."""

    def __init__(
        self, kind: str, folders: Mapping[str, Path], helpers: Mapping[str, Path], paths: tuple[Path, ...] = ()
    ) -> None:
        self.kind = kind
        self.folders = folders
        self.paths = paths
        self.helpers = {role: helpers[role] for role in KINDS[kind].helpers}
        self.takes = frozenset({"voice", "clone", "seed", "speed", "steps", *KINDS[kind].takes})
        self.languages = tuple(folders)
        self._own: dict[str, Checkpoint] = {}
        for language, folder in folders.items():
            with suppress(StudioError):  # a damaged checkpoint says so when it is asked to speak
                self._own[language] = read_checkpoint(folder)
        self.voices = {
            voice.name: NamedVoice(voice.gender, language)
            for language, checkpoint in self._own.items()
            for voice in checkpoint.voices
        }
        self._weights: dict[str, str] = {}

    def roles(self, language: str) -> dict[str, Path]:
        return {self.kind: self.folders[language], **self.helpers}

    def predictors(self, language: str) -> tuple[str, ...]:
        if "predictor" not in self.takes or language not in self._own:
            return ()
        return tuple(self._own[language].settings.get("predictors", PREDICTORS[:2]))

    def weights(self, language: str) -> str:
        if language not in self._weights:
            self._weights[language] = joint_digest(map(read_checkpoint, self.roles(language).values()))
        return self._weights[language]


def helpers_in(checkpoints: Path) -> dict[str, Path]:
    return {role: checkpoints / role for role in (STYLE_ENCODER, SPEECH_VOCODER)}


def built_in_systems(checkpoints: Path) -> Iterator[System]:
    """A kind's English checkpoint is the folder of its name, and another language's is `NAME-CODE`."""
    for name, kind in KINDS.items():
        others = {folder.name[-2:]: folder for folder in sorted(checkpoints.glob(f"{name}-[a-z][a-z]"))}
        source = CheckpointSource(name, {"en": checkpoints / name} | others, helpers_in(checkpoints))
        yield System(name, source, kind.title, kind.summary, kind.paper, built_in=True)


def pretrained_parts(checkpoints: Path, systems: Iterable[System]) -> dict[str, str]:
    """The hub name or folder of each pretrained part. A second one in a role is listed with its checkpoint's name."""
    sources = [system.source for system in systems if isinstance(system.source, CheckpointSource)]
    folders = [folder for source in sources for folder in (*source.folders.values(), *source.helpers.values())]
    parts = {"transcripts": WHISPER}
    for folder in dict.fromkeys([checkpoints / vocoder_checkpoint(DEFAULT_VOCODER, "ssl"), *folders]):
        settings = read_checkpoint(folder).settings
        for setting, role in _PRETRAINED.items():
            if (name := settings.get(setting)) and parts.setdefault(role, name) != name:
                parts[f"{role} of {folder.name}"] = name
    return parts
