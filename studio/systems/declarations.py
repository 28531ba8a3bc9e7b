"""What each of the papers' models says of itself, in the `declaration.toml` of its package.

They are data, so that a page or a command can ask what a model is and what it takes without loading torch.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_MODELS = Path(__file__).parents[1] / "models"
_ALWAYS_TAKEN = ("voice", "clone", "seed", "speed", "steps", "ssl_vocoder")


@dataclass(frozen=True)
class Declaration:
    name: str  # of its package with dashes, which is also the `kind` in its checkpoints
    place: int  # among the cards; the first model is the default
    title: str
    paper: str
    summary: str
    model: str  # its subclass of `SpeechModel`, as module:class within the package
    settings: Sequence[str] = ()  # those that it takes beyond what every model takes
    helpers: Sequence[str] = ()  # the other checkpoints that make its sound
    extras: Sequence[str] = ()  # helpers that it can speak without, and uses if they are there
    predictors: Sequence[str] = ()  # of prosody, the default first, unless a checkpoint lists its own
    fine_tunes: bool = False  # it is fitted to each cloned voice, and subclasses `CloningModel`
    plans: bool = False  # it makes and speaks prosody plans
    edits: bool = False  # it changes words inside a recording

    @property
    def takes(self) -> frozenset[str]:
        return frozenset({*_ALWAYS_TAKEN, *self.settings})


def read_declarations(models: Path) -> dict[str, Declaration]:
    found = [
        Declaration(file.parent.name.replace("_", "-"), **tomllib.loads(file.read_text(encoding="utf-8")))
        for file in models.glob("*/declaration.toml")
    ]
    return {declaration.name: declaration for declaration in sorted(found, key=lambda each: each.place)}


DECLARATIONS = read_declarations(_MODELS)
PLANNER = next(name for name, declaration in DECLARATIONS.items() if declaration.plans)
EDITOR = next(name for name, declaration in DECLARATIONS.items() if declaration.edits)
