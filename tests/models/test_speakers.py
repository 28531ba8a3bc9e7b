"""Telling speakers apart by their embeddings, and the choice of what a voice keeps."""

import numpy as np
import pytest

from studio import StudioError
from studio.audio import SAMPLE_RATE
from studio.audio.files import Recording
from studio.engine.clip_utterances import ClipUtterance, cut_words
from studio.engine.cloning import ClipReport, with_speakers
from studio.engine.keeping import kept_clips
from studio.models.speakers import find_speakers
from studio.models.utterances import AlignedWord


def embeddings_of(people):
    vectors = np.eye(64)[people] + np.random.default_rng(0).normal(0, 0.06, (len(people), 64))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize(
    "people",
    [[1], [1] * 12, [2, 2, 1, 1, 1, 2, 1, 1], [3, 3, 1, 1, 2, 2, 2, 1, 1], [1] * 300 + [2] * 3],
    ids=["one utterance", "one speaker", "interview", "main speaker under half", "brief speaker"],
)
def test_speakers_are_numbered_by_how_long_they_speak(people):
    count = len(people)
    assert find_speakers(embeddings_of(people), np.full(count, 2.0), np.zeros(count, int)).tolist() == people


def test_one_odd_word_is_no_speaker():
    speakers = find_speakers(embeddings_of([1, 1, 2, 1]), np.array([3, 3, 0.6, 3]), np.zeros(4, int))
    assert speakers.tolist() == [1, 1, 1, 1]


def test_words_are_cut_at_short_pauses_and_where_they_run_on():
    starts = [0, 50, 112, *range(162, 512, 50)]
    words = [AlignedWord(str(index), start, start + 50) for index, start in enumerate(starts)]
    assert [len(run) for run in cut_words(words)] == [2, 4, 4]


def report_of(name, people):
    """Each utterance lasts two seconds, and is a tone of 100 Hz times its speaker."""
    time = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    audio = np.concatenate([0.1 * np.sin(2 * np.pi * 100 * person * time) for person in people]).astype(np.float32)
    utterances = tuple(
        ClipUtterance(f"word{index}", 2 * index, 2 * index + 2, embedding)
        for index, embedding in enumerate(embeddings_of(people))
    )
    return ClipReport(name, transcript="As typed.", recording=Recording(audio, SAMPLE_RATE), utterances=utterances)


@pytest.fixture
def reports():
    return with_speakers([report_of("a.wav", [1, 2, 1]), report_of("b.wav", [2]), report_of("c.wav", [1])])


def test_a_voice_holds_neither_the_sound_nor_the_words_of_the_other_speaker(reports):
    clips, (note,) = kept_clips(reports, "main")
    assert [clip.text for clip in clips] == ["word0 word2", "As typed."]
    spectrum = np.abs(np.fft.rfft(clips[0].audio))  # of four seconds
    assert spectrum[4 * 200] < 0.01 * spectrum[4 * 100]
    assert note.endswith("4.0 s of speech is left out: a.wav at 2.0 to 4.0 s; all of b.wav.")


def test_the_choice_can_be_overruled(reports):
    clips, (note,) = kept_clips(reports, [2, 4])
    assert [clip.text for clip in clips] == ["word1", "As typed."] and note.startswith("As you chose, 6.0 s")
    clips, (note,) = kept_clips(reports, "all")
    assert len(clips) == 3 and "blend" in note
    with pytest.raises(StudioError, match=r"As you chose.*needs 3 seconds"):
        kept_clips(reports, [1])


@pytest.mark.parametrize("keep", ["both", [0], [6], [True], [[1]], 1, None])
def test_a_choice_that_names_no_utterances_is_refused(reports, keep):
    with pytest.raises(StudioError, match="from 1 to 5"):
        kept_clips(reports, keep)
