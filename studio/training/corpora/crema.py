"""CREMA-D (Cao et al., 2014): twelve sentences by 91 actors, with the emotion that listeners heard in each clip."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from studio.audio.files import Recording
from studio.core.errors import StudioError
from studio.core.textfile import read_text
from studio.training.corpora.store import Origin

VOTES = "tabulatedVotes.csv"
_SENTENCES = {
    "IEO": "It's eleven o'clock.",
    "TIE": "That is exactly what happened.",
    "IOM": "I'm on my way to the meeting.",
    "IWW": "I wonder what this is about.",
    "TAI": "The airplane is almost full.",
    "MTI": "Maybe tomorrow it will be cold.",
    "IWL": "I would like a new alarm clock.",
    "ITH": "I think I have a doctor's appointment.",
    "DFA": "Don't forget a jacket.",
    "ITS": "I think I've seen this before.",
    "TSI": "The surface is slick.",
    "WSI": "We'll stop in a couple of minutes.",
}
_EMOTIONS = {"HAP": "happy", "SAD": "sad", "ANG": "angry", "FEA": "afraid", "NEU": ""}
_VOICE_ALONE = "1"  # starts the number of a row whose raters saw no face
_LEAST_AGREEMENT = 0.4  # the share of listeners who must hear the emotion that was acted
_FULL_AGREEMENT = 0.75  # the share that stands for an amount of one
_STEP_SECONDS = 0.05
_ABOVE_NOISE_DB = 7
_BELOW_PEAK_DB = 24
_MARGIN_STEPS = 2


def without_room_noise(clip: Recording) -> Recording:
    """Each clip starts and ends with the sound of the room, in which the aligner would look for words."""
    step = round(_STEP_SECONDS * clip.sample_rate)
    steps = np.pad(clip.audio, (0, step - len(clip.audio) % step)).reshape(-1, step)
    levels = 10 * np.log10(np.square(steps).mean(1) + 1e-10)
    loud = levels >= max(np.percentile(levels, 15) + _ABOVE_NOISE_DB, levels.max() - _BELOW_PEAK_DB)
    (speech,) = (loud[:-1] & loud[1:]).nonzero()  # a click is loud for only one step
    if not len(speech):
        return clip
    start = max(0, speech[0] - _MARGIN_STEPS)
    stop = speech[-1] + 2 + _MARGIN_STEPS
    return replace(clip, audio=clip.audio[start * step : stop * step])


def acted_clips(root: Path, votes: Path) -> Iterator[tuple[Path, str, Origin]]:
    """Each clip under `root` whose emotion was heard, with its text. Disgust is left out."""
    paths = {path.stem: path for ending in ("wav", "flac") for path in root.rglob(f"*.{ending}")}
    for row in csv.DictReader(read_text(votes).splitlines()):
        try:
            actor, sentence, acted, _ = row["fileName"].split("_")
            agreement = int(row[acted[0]]) / int(row["numResponses"])
            is_wanted = row[""].startswith(_VOICE_ALONE) and acted in _EMOTIONS and agreement >= _LEAST_AGREEMENT
            text = _SENTENCES[sentence]
        except (KeyError, ValueError, TypeError, AttributeError, ZeroDivisionError) as error:
            raise StudioError(f"{votes} is not CREMA-D's table of votes ({error!r}).") from error
        if is_wanted and row["fileName"] in paths:
            emotion = _EMOTIONS[acted]
            strength = agreement / _FULL_AGREEMENT if emotion else 0.0
            yield paths[row["fileName"]], text, Origin(actor, emotion=emotion, strength=strength)
