from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import torch

from studio.core.errors import StudioError
from studio.systems.kokoro import _F0, _SHORTEST_STYLE, graph_file, onnx_session
from studio.training.corpora.kokoro_decoder import KokoroDecoder
from studio.training.corpora.reader import _lengthened, read_in_batches
from studio.training.corpora.store import Origin

PHONEMES = "hˈI."
ALONE = ("a", "a", 1.0)


def test_the_two_halves_are_the_published_graph_and_pitch_passes_between_them(kokoro):
    audio, durations = kokoro.read(PHONEMES, ("a", "b", 1.0), ("b", "a", 0.0))
    np.testing.assert_allclose(audio, kokoro.speak(PHONEMES, "a"), atol=1e-3)
    assert len(durations) == len(PHONEMES) + 2 and len(audio) == 600 * durations.sum()

    def raise_pitch(f0, frames):
        assert f0.shape == (2 * frames.sum(),)
        return f0 + 100

    raised, same = kokoro.read(PHONEMES, ALONE, ALONE, reshape=raise_pitch)
    assert np.array_equal(same, durations) and not np.allclose(raised, audio, atol=1e-3)


@pytest.mark.parametrize(
    ("phonemes", "voice", "message"),
    [(PHONEMES, "c", "--kokoro-voices"), ("ə" * 511, "a", "Split the text"), ("42", "a", "no symbol 2 4")],
)
def test_bad_input_is_refused(kokoro, phonemes, voice, message):
    with pytest.raises(StudioError, match=message):
        kokoro.speak(phonemes, voice)


def test_a_sentence_is_read_in_a_longer_texts_style(kokoro):
    styles = kokoro._voice("a")  # one for each length of text
    sentence = " ".join([PHONEMES] * 6)
    assert np.array_equal(kokoro.encode(PHONEMES, ALONE, ALONE, 1.0, None).style, styles[len(PHONEMES) - 1])
    assert np.array_equal(kokoro.encode(sentence, ALONE, ALONE, 1.0, None).style, styles[_SHORTEST_STYLE - 1])


def graphs_excitation():
    model = onnx.load(graph_file())
    spectrum = next(node.input[0] for node in model.graph.node if "noise_convs.0" in node.name)
    model.graph.value_info.extend(
        onnx.helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, None) for x in (_F0, spectrum)
    )
    session = onnx_session(onnx.utils.Extractor(model).extract_model([_F0], [spectrum]).SerializeToString(), 1)
    return lambda f0: torch.cat([torch.from_numpy(session.run(None, {_F0: row[None].numpy()})[0]) for row in f0])


def test_reading_in_batches_gives_what_the_graph_gives(kokoro, monkeypatch):
    """An empty bin's phase is rounding noise, and the decoder reads it. So the excitation is compared by itself."""
    own = KokoroDecoder._excitation
    published = graphs_excitation()

    def excitation(decoder, f0):
        ours = own(decoder, f0)
        theirs = published(f0)
        assert (torch.polar(*ours.chunk(2, 1)) - torch.polar(*theirs.chunk(2, 1))).abs().max() < 0.01
        return theirs

    monkeypatch.setattr(KokoroDecoder, "_excitation", excitation)
    voices = [(name, name, 1.0) for name in "aba"]
    readings = [
        SimpleNamespace(phonemes=PHONEMES, timbre=v, prosody=voices[0], origin=Origin(""), reshape=None) for v in voices
    ]
    read = list(read_in_batches(readings, kokoro._folder, torch.device("cpu"), workers=2))
    assert [reading for reading, *_ in read] == readings
    (_, first, durations), (_, other, _), (_, again, _) = read
    encoded = _lengthened(kokoro.encode(PHONEMES, voices[0], voices[0], 1.0, None))
    expected = kokoro.decode(encoded)
    assert len(first) == len(expected) == 600 * durations.sum()
    assert np.corrcoef(first, expected)[0, 1] > 0.995
    assert np.allclose(first, again, atol=1e-3) and not np.allclose(first, other, atol=1e-3)
