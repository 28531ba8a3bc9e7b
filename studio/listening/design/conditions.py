"""One of the things that a study compares, and where its audio comes from."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from studio.core.errors import StudioError
from studio.listening.design.fields import DesignPart, Line, Name
from studio.systems.arguments import MAX_ITERATIONS, MAX_SEED, MAX_SPEED, MAX_STEPS, MAX_STYLE, MIN_SPEED
from studio.systems.style import style_text

# The settings that have an effect on each source of audio, in the order in which exports list them.
_SWITCHES = ("prompt", "prior_preservation", "prosody_model", "stop_step", "ssl_vocoder")
SPEAKING = ("voice", "style", "speed", "predictor", *_SWITCHES, "steps", "iterations", "seed")
_RESYNTHESIZING = ("vocoder", "iterations", "seed")
VOICE_SUFFIX = ".safetensors"

type VocoderName = Literal["wave-trainer-fit", "wavefit"]


class Condition(DesignPart):
    name: Name
    reference: bool = False
    # Exactly one of these four says where the audio comes from.
    system: Name | None = None  # a registered name, which is looked up only when a study is planned
    folder: Line | None = None  # or a zip
    files: dict[Line, Line] | None = None  # by item
    resynthesize: Literal["ssl", "mel"] | None = None  # the reference, through these features

    voice: Line | None = None  # one of the system's, or a saved voice's file
    style: Annotated[str, Field(min_length=1, max_length=MAX_STYLE)] | None = None
    speed: Annotated[float, Field(ge=MIN_SPEED, le=MAX_SPEED)] | None = None
    predictor: Name | None = None
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] | None = None
    steps: Annotated[int, Field(ge=1, le=MAX_STEPS)] | None = None
    iterations: Annotated[int, Field(ge=1, le=MAX_ITERATIONS)] | None = None
    prompt: Name | None = None
    prior_preservation: bool | None = None
    prosody_model: bool | None = None
    stop_step: Annotated[int, Field(ge=1, le=MAX_STEPS)] | None = None
    ssl_vocoder: VocoderName | None = None
    vocoder: VocoderName | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """What is handed to the studio with each sentence or clip."""
        return self.model_dump(include={*SPEAKING, *_RESYNTHESIZING}, exclude_none=True)

    @property
    def is_recorded(self) -> bool:
        return not (self.system or self.resynthesize)

    @property
    def voice_file(self) -> str | None:
        return self.voice if self.voice and self.voice.lower().endswith(VOICE_SUFFIX) else None

    @field_validator("style", mode="before")
    @classmethod
    def _style_as_text(cls, style: Any) -> str | None:
        try:
            return style_text(style) or None
        except StudioError as error:
            raise ValueError(str(error).removesuffix(".")) from error

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        sources = [source for source in (self.system, self.folder, self.files, self.resynthesize) if source]
        if len(sources) != 1:
            raise ValueError(f"{self.name} needs exactly one of system, folder, files and resynthesize")
        unused = set(self.settings)
        if self.system:
            unused -= set(SPEAKING)
        elif self.resynthesize:
            unused -= set(_RESYNTHESIZING)
        if unused:
            raise ValueError(f"{' and '.join(sorted(unused))} would have no effect on {self.name}. Leave that out")
        if self.resynthesize == "mel" and self.vocoder == "wavefit":
            raise ValueError(f"{self.name}: wavefit takes only ssl features")
        return self
