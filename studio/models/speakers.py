"""Who says which utterance, from their embeddings. The time that it takes grows with their number, and no faster."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]
type Mask = NDArray[np.bool_]

# Two groups whose means have a lower cosine are two people. These were chosen on speakers that the encoder never heard.
_LIKENESS_ACROSS_CLIPS = 0.45  # another room or day can make one person this unlike themselves
_LIKENESS_IN_A_CLIP = 0.65
_LEAST_SECONDS = 2.5  # of a speaker: less cannot be told from an odd phrase
_TURN_COST = 0.1  # of a change of speaker within a clip, in cosine seconds
_ROUNDS = 4


@dataclass(frozen=True)
class _Speech:
    """Some utterances, in the order in which they are said."""

    embeddings: Floats  # (utterances, size), each of length one
    seconds: Floats
    clips: NDArray[np.integer]

    def only(self, chosen: NDArray) -> "_Speech":
        return _Speech(self.embeddings[chosen], self.seconds[chosen], self.clips[chosen])

    @property
    def centre(self) -> Floats:
        return np.average(self.embeddings, 0, self.seconds)

    @property
    def direction(self) -> Floats:
        return self.centre / (np.linalg.norm(self.centre) + 1e-9)

    @property
    def main_clips(self) -> set[int]:
        """Those that hold enough of it to count as a speaker."""
        return set(np.flatnonzero(np.bincount(self.clips, self.seconds) >= _LEAST_SECONDS).tolist())


def _turns(preference: Floats, clips: NDArray[np.integer]) -> Mask:
    """Which utterances go to the first of two speakers, on the best path where each turn within a clip has a cost."""
    costs = _TURN_COST * (clips[1:] == clips[:-1])
    leads = preference.copy()  # of the best path that ends in the first speaker, over that which ends in the second
    for at, cost in enumerate(costs):
        leads[at + 1] += min(max(leads[at], -cost), cost)
    is_first = leads > 0
    for at in reversed(range(len(costs))):
        if abs(leads[at]) < costs[at]:
            is_first[at] = is_first[at + 1]
    return is_first


def _two_means(speech: _Speech, is_first: Mask) -> Mask:
    for _ in range(_ROUNDS):
        if is_first.all() or not is_first.any():
            break
        contrast = speech.only(is_first).direction - speech.only(~is_first).direction
        is_first = _turns(speech.embeddings @ contrast * speech.seconds, speech.clips)
    return is_first


def _first_guesses(speech: _Speech) -> list[Mask]:
    """The two sides of the widest spread, and the oddest utterance against the rest, which finds a brief speaker."""
    spread = (speech.embeddings - speech.centre) * np.sqrt(speech.seconds)[:, None]
    widest = np.linalg.svd(spread, full_matrices=False).Vh[0]
    oddest = np.linalg.norm(spread, axis=1).argmax()
    return [spread @ widest > 0, np.arange(len(spread)) == oddest]


def _difference(first: _Speech, second: _Speech) -> float:
    """Above zero if they are less alike than one person's speech is."""
    share_a_clip = first.main_clips & second.main_clips
    least = _LIKENESS_IN_A_CLIP if share_a_clip else _LIKENESS_ACROSS_CLIPS
    return least - float(first.direction @ second.direction)


def _split(speech: _Speech) -> Mask | None:
    """One of two groups that are not the same person, if there are such."""
    best = None
    widest = 0.0
    for guess in _first_guesses(speech):
        is_first = _two_means(speech, guess)
        first = speech.only(is_first)
        second = speech.only(~is_first)
        if min(first.seconds.sum(), second.seconds.sum()) < _LEAST_SECONDS:
            continue
        difference = _difference(first, second)
        if difference > widest:
            best = is_first
            widest = difference
    return best


def find_speakers(embeddings: Floats, seconds: Floats, clips: NDArray[np.integer]) -> NDArray[np.int64]:
    """Each utterance's speaker, from 1 for whoever speaks the longest. `clips` numbers the clip that each is in."""
    speech = _Speech(embeddings, np.maximum(seconds, 0.01), clips)
    waiting = [np.arange(len(seconds))]
    groups = []
    while waiting:
        group = waiting.pop()
        is_first = _split(speech.only(group))
        if is_first is None:
            groups.append(group)
        else:
            waiting += [group[is_first], group[~is_first]]
    groups.sort(key=lambda group: (-seconds[group].sum(), group[0]))
    speakers = np.zeros(len(seconds), np.int64)
    for number, group in enumerate(groups, 1):
        speakers[group] = number
    return speakers
