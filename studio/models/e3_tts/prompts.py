"""The speech that E3-TTS is given to go on from, and its choice among a cloned voice's utterances."""

from dataclasses import dataclass

import numpy as np

from studio.audio import HOP, Samples
from studio.models.samples import Sample
from studio.models.utterances import Utterance, word_edges
from studio.text.symbols import MARKS

PROMPT_FRAMES = 400
PROMPT_LETTERS = 80
_MOST_UTTERANCES = 6
_FULL_ENOUGH = 0.7  # of PROMPT_FRAMES
_WORTH_OF_A_PAUSE = 0.4  # the share of its room that a prompt gives up so as to end at one
_FADE_FRAMES = 2
_ADDED_PAUSE = 20  # frames


@dataclass(frozen=True, eq=False)
class Segment:
    """Speech that is already there, in whole frames at the speech level."""

    text: str
    audio: Samples

    @property
    def frames(self) -> int:
        return len(self.audio) // HOP


NO_SPEECH = Segment("", np.zeros(0, np.float32))


def choose_prompt(samples: list[Sample]) -> Segment:
    """The longest utterances, joined until there are about four seconds."""
    prompt = NO_SPEECH
    longest_first = sorted(samples, key=lambda sample: -len(sample.mel))
    for sample in longest_first[:_MOST_UTTERANCES]:
        more = _opening(sample.utterance, PROMPT_FRAMES - prompt.frames, PROMPT_LETTERS - len(prompt.text))
        if more.text and prompt.frames < _FULL_ENOUGH * PROMPT_FRAMES:
            prompt = Segment(f"{prompt.text} {more.text}".strip(), np.concatenate([prompt.audio, more.audio]))
    return prompt


def _opening(utterance: Utterance, frames: int, letters: int) -> Segment:
    """As much of an utterance as fits, ending at a pause if that loses little, and followed by silence."""
    words = utterance.text.split()
    ends = [*word_edges(utterance.durations, utterance.word_starts[1:]), len(utterance.voiced)]

    def fits(count: int) -> bool:
        return ends[count - 1] <= frames and len(" ".join(words[:count])) <= letters

    def worth(count: int) -> float:
        ends_at_pause = words[count - 1][-1] in MARKS
        return ends[count - 1] + (_WORTH_OF_A_PAUSE * frames if ends_at_pause else 0)

    count = max(filter(fits, range(1, len(ends) + 1)), key=worth, default=0)
    if not count:
        return NO_SPEECH
    text = " ".join(words[:count])
    audio = utterance.audio[: ends[count - 1] * HOP]
    if text[-1] not in MARKS:  # without a pause the model runs on into the new words, and swallows the first
        samples_left = np.arange(len(audio))[::-1]
        fade = np.minimum(samples_left / HOP / _FADE_FRAMES, 1).astype(np.float32)
        audio = np.pad(audio * fade, (0, _ADDED_PAUSE * HOP))
    return Segment(text.rstrip(MARKS) + ",", audio)
