import csv
from pathlib import Path

import numpy as np
import pytest

from studio.text import prepare, pronounce
from studio.text.english.pronounce import homographs
from studio.text.english.pronounce.ipa import SOUNDS
from studio.text.phonemes import phonemize
from studio.training.homographs import SIZE, accuracy, fit, read_examples, write

with Path(__file__).with_name("homographs.tsv").open(encoding="utf-8") as file:
    HOMOGRAPHS = list(csv.DictReader(file, delimiter="\t"))  # model-labelled


@pytest.mark.parametrize("row", HOMOGRAPHS, ids=[row["sentence"] for row in HOMOGRAPHS])
def test_context_chooses_a_homograph_s_sounds(row):
    said = {word.strip(".,?!"): sounds for word, sounds in pronounce(row["sentence"])}
    assert said[row["word"]].replace("T", "t") == row["sounds"]


def test_every_sense_has_sounds_of_its_own():
    for options in homographs.senses().values():
        assert len({sense.sounds for sense in options}) == len(options) > 1
        assert all(set(sense.sounds) <= SOUNDS and sense.sounds.count("ˈ") == 1 for sense in options)


@pytest.mark.parametrize(
    ("word", "sounds"),
    [
        *[("Nike", "nˈIki"), ("Nike's", "nˈIkiz"), ("Nike-owned", "nˈIkiˈOnd"), ("Chopin", "ʃˈOpæn")],
        *[("résumés", "ɹˈɛzəmˌAz"), ("Shhhh", "ʃʃʃ"), ("Mm-hmm", "əmhˈʌm")],
        *[("released", "ɹᵻlˈist"), ("million", "mˈɪliən"), ("cyclones", "sˈIklOnz")],  # espeak-ng's stand
    ],
)
def test_the_dictionary_corrects_only_what_is_another_word(word, sounds):
    assert pronounce(word)[0][1] == sounds


def test_recordings_are_aligned_to_the_same_sounds():
    (chunk,) = prepare("I read of Nike's record.")
    assert phonemize(chunk.text) == chunk.phonemes and not any(word.given for word in chunk.words)


def test_what_one_word_teaches_serves_the_others(tmp_path):
    def examples(folder, *words):
        folder.mkdir()
        lines = ["homograph\twordid\tsentence\tstart"]
        for word in words:
            lines += [f"{word}\t{word}_nou\tÉl saw the {word}.\t12", f"{word}\t{word}_vrb\tÉl has to {word}.\t11"]
        (folder / "words.tsv").write_text("\n".join(lines), encoding="utf-8")
        return list(read_examples(folder))

    write(tmp_path, fit(examples(tmp_path / "train", "record", "use"), ["saw"], np.ones((1, SIZE), np.int8)))
    unseen = examples(tmp_path / "eval", "permit", "conduct")
    assert len(unseen) == 4 and accuracy(homographs.load(tmp_path), unseen) == 1
