"""A recording and its transcript, cut at pauses into short aligned utterances. Corpora and cloning both start here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from studio.audio import HOP, Samples
from studio.audio.level import quiet_stretches
from studio.audio.pitch import track_pitch
from studio.audio.spectral import mel_of
from studio.core.errors import StudioError
from studio.models.aligner import Aligner, monotonic_search
from studio.text import normalize
from studio.text.phonemes import phonemize, word_starts
from studio.text.symbols import EDGE, MARKS, SYMBOLS, token_ids

MAX_FRAMES = 960  # of an utterance
MAX_LETTERS = 145
PAUSE = 18  # frames of a pause that is written as a comma
LONG_PAUSE = 60  # and of one that ends the utterance
_MARGIN = 10  # frames of silence kept at either end
_GROUP = 40  # words pronounced together
_SLACK = 5  # frames by which the alignment may be off
_UNHEARD = 4.0  # what a sound loses of its log score in a pause
_BETWEEN = [SYMBOLS.index(symbol) for symbol in " " + MARKS]


@dataclass(frozen=True, eq=False)
class Utterance:
    text: str
    phonemes: str
    durations: list[int]  # frames of each token, the two edges included
    word_starts: list[int]  # the token at which each word starts
    audio: Samples
    log_f0: Samples
    voiced: NDArray[np.bool_]
    start: int = 0  # its first frame in the recording that it was cut from

    @classmethod
    def measured(cls, text: str, phonemes: str, durations: list[int], audio: Samples, start: int = 0) -> "Utterance":
        return cls(text, phonemes, durations, word_starts(text, phonemes), audio, *track_pitch(audio), start)


@dataclass(frozen=True)
class AlignedWord:
    text: str
    start: int  # frames
    end: int


def word_edges(durations: Sequence[int], starts: Sequence[int]) -> list[int]:
    """The frame at which each word is first heard, which is about halfway through the token before it."""
    edges = [0, *accumulate(durations)]
    return [edges[start] - min(durations[start - 1], 10) // 2 for start in starts]


def _durations(scores: NDArray[np.float32], tokens: list[int]) -> NDArray[np.int64]:
    if len(tokens) > len(scores):
        raise StudioError("The transcript is too long for the recording. Write only what is said in it.")
    return 2 * monotonic_search(scores, tokens)


def misfit(scores: NDArray[np.float32], text: str, backwards: bool = False) -> float:
    """How much less likely the best reading of normalised `text` is than the best of any, summed over the steps.

    Read `backwards`, the same sounds show how well a text of this length fits by chance.
    """
    tokens = token_ids(phonemize(text))
    if backwards:
        tokens = tokens[::-1]
    if len(tokens) > len(scores):
        return float("inf")
    path = np.repeat(tokens, monotonic_search(scores, tokens))
    return float((scores.max(1) - scores[np.arange(len(path)), path]).sum())


def with_known_pauses(scores: NDArray[np.float32], speech: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Outside the frames of `speech`, a pause fits perfectly and a sound fits worse.

    The aligner is unsure of long silences, which would count against a true text and leave room for a false one.
    """
    quiet = np.flatnonzero(~speech[: 2 * len(scores) : 2])
    known = scores.copy()
    known[quiet] -= _UNHEARD
    known[quiet[:, None], [EDGE, *_BETWEEN]] = scores[quiet].max(1, keepdims=True)
    return known


def pause_scores(aligner: Aligner, audio: Samples) -> NDArray[np.float32]:
    """The aligner's scores, allowing a pause after any word, whether or not the text marks one."""
    scores = aligner.scores(mel_of(audio))
    scores[:, _BETWEEN] = np.maximum(scores[:, _BETWEEN], scores[:, [EDGE, *_BETWEEN[1:]]].max(1, keepdims=True))
    return scores


def time_words(aligner: Aligner, audio: Samples, words: list[str]) -> list[AlignedWord]:
    """When each of the normalised words is said. Pauses lie between words, not in them."""
    tokens, starts = _tokens_and_word_starts(words)
    durations = _durations(pause_scores(aligner, audio), tokens)
    gaps = _gaps(tokens, starts, durations, quiet_stretches(audio))
    times = np.maximum.accumulate(gaps.ravel())[1:-1].reshape(-1, 2).tolist()  # from one gap's end to the next's start
    return [AlignedWord(word, start, end) for word, (start, end) in zip(words, times, strict=True)]


def _tokens_and_word_starts(words: list[str]) -> tuple[list[int], list[int]]:
    phonemes = ""
    starts = []
    for at in range(0, len(words), _GROUP):
        group = " ".join(words[at : at + _GROUP])
        said = phonemize(group)
        starts += [len(phonemes) + start for start in word_starts(group, said)]
        phonemes += said + " "
    return token_ids(phonemes[:-1]), starts


def _gaps(
    tokens: list[int], starts: list[int], durations: NDArray[np.int64], quiet: Iterable[tuple[int, int]]
) -> NDArray[np.int64]:
    """(words + 1, 2): the first and last frame of the gap before each word, and after the last.

    A gap is empty, unless a quiet stretch lies where the alignment has no sound either.
    """

    def after_previous_sound(token: int) -> int:
        while token > 1 and tokens[token - 1] in _BETWEEN:
            token -= 1
        return token

    edges = np.r_[0, durations.cumsum()]
    next_sounds = [*starts, len(tokens)]
    lower = edges[[after_previous_sound(token) for token in [*starts, len(tokens) - 1]]]
    lower[0] = 0
    upper = edges[next_sounds]
    gaps = np.array(word_edges(durations.tolist(), next_sounds))[:, None].repeat(2, 1)
    gaps[0] = max(0, upper[0] - _SLACK)
    gaps[-1] = min(upper[-1], lower[-1] + 2 * _SLACK)
    best_overlaps = np.full(len(gaps), -_SLACK)
    for start, end in quiet:
        nearest = np.searchsorted(upper, start - _SLACK)
        near = slice(nearest, nearest + 4)
        overlaps = np.minimum(upper[near], end) - np.maximum(lower[near], start)
        if not len(overlaps):
            continue
        gap = nearest + overlaps.argmax()
        if overlaps.max() > best_overlaps[gap]:
            gaps[gap] = (start, end)
            best_overlaps[gap] = overlaps.max()
    return gaps


def _runs(words: list[AlignedWord]) -> Iterator[list[AlignedWord]]:
    """Cuts at each long pause, and at the best pause within reach of what would otherwise grow too long."""
    first = 0
    while first < len(words):
        end = first + 1
        letters = len(words[first].text)
        while end < len(words) and words[end].start - words[end - 1].end < LONG_PAUSE:
            letters += len(words[end].text) + 2
            if words[end].end - words[first].start > MAX_FRAMES - 2 * _MARGIN or letters > MAX_LETTERS:
                reach = range(first + max(1, (end - first) // 3), end + 1)
                end = max(reach, key=lambda at: words[at].start - words[at - 1].end)
                break
            end += 1
        yield words[first:end]
        first = end


def _punctuate(run: list[AlignedWord], last: bool) -> str:
    """The words, with a comma at each pause that has no mark, and a full stop if the recording ends here."""
    pauses = [following.start - word.end for word, following in pairwise(run)]
    words = []
    for word, pause in zip(run, [*pauses, LONG_PAUSE], strict=True):
        needs_comma = pause >= PAUSE and word.text[-1] not in MARKS
        words.append(word.text + "," if needs_comma else word.text)
    text = " ".join(words)
    return text[:-1] + "." if last and text[-1] == "," else text


def cut_utterances(aligner: Aligner, audio: Samples, transcript: str) -> list[Utterance]:
    """`audio` is at the speech level. Every word of the transcript ends up in exactly one utterance."""
    runs = list(_runs(time_words(aligner, audio, normalize(transcript).split())))
    middles = [(a[-1].end + b[0].start) // 2 for a, b in pairwise(runs)]
    utterances = []
    for run, earliest, latest in zip(runs, [0, *middles], [*middles, len(audio) // HOP], strict=True):
        start = max(earliest, run[0].start - _MARGIN)
        frames = min(latest - start, run[-1].end + _MARGIN - start, MAX_FRAMES) // 2 * 2
        text = _punctuate(run, run is runs[-1])
        phonemes = phonemize(text)
        tokens = token_ids(phonemes)
        piece = audio[start * HOP : (start + frames) * HOP]
        piece = np.pad(piece, (0, max(0, 2 * len(tokens) - frames) * HOP))  # room for the marks just added
        durations = _durations(aligner.scores(mel_of(piece)), tokens)
        utterances.append(Utterance.measured(text, phonemes, durations.tolist(), piece, start))
    return utterances
