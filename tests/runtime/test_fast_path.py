import gzip
import runpy

import numpy as np
import pytest
import torch

from studio import Studio
from studio.audio.spectral import mel_of
from studio.core.paths import CHECKPOINTS
from studio.nn import acoustic, blocks
from studio.nn.blocks import ZeroLinear
from studio.runtime.instructions import has_avx512
from studio.runtime.onnx import graph_files, sessions
from studio.runtime.onnx.call import MethodCall
from studio.runtime.onnx.fingerprint import fingerprint
from studio.runtime.onnx.verify import TOLERANCE, relative_error

TEXT = "Please bring the small red basket into the kitchen."
RENEWING = runpy.run_path(str(CHECKPOINTS / "export.py"))
FLOOR = 1e-9


class Small(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = torch.nn.Linear(64, 96)
        self.out = ZeroLinear(96, 2)
        torch.nn.init.normal_(self.out.weight)

    @sessions.exported
    def forward(self, x: "torch.Tensor") -> "torch.Tensor":
        return self.out(self.inner((x.relu() + FLOOR).log()).relu())


def fast(network, x):
    with torch.no_grad(), sessions.fast_path(True) as notes:
        return network(x), notes


def refuse(*_):
    raise RuntimeError("no exporting here")


@pytest.fixture(scope="module")
def calls(studio):
    """One for each shipped graph, at other sizes than it was exported with."""
    return RENEWING["calls_of"](studio, "Bring the basket.", "今日は雨が降る。")


def call_of(calls, name):
    return next(call for call in calls if call.graph_name.startswith(name))


def test_each_graph_is_shipped_and_computes_what_torch_does(calls):
    assert {graph_files.graph_path(graph_files.SHIPPED, call) for call in calls} == set(graph_files.SHIPPED.iterdir())
    for call in calls:
        graph = graph_files.read_graph(graph_files.SHIPPED, call)
        assert graph, f"{call.graph_name} is stale: python checkpoints/export.py"
        assert relative_error(graph, call) < TOLERANCE, call.graph_name


@pytest.mark.parametrize(
    ("module", "name", "value", "stale"),
    [
        (acoustic, "MAX_F0", acoustic.MAX_F0 + 1, "Decoder.voice"),
        (acoustic, "fourier", lambda t: blocks.fourier(t).flip(1), "Denoiser"),
        (blocks, "norm", torch.tanh, "TextEncoder"),
    ],
)
def test_a_change_in_what_is_computed_makes_its_graph_stale(calls, module, name, value, stale, monkeypatch):
    monkeypatch.setattr(module, name, value)
    assert graph_files.read_graph(graph_files.SHIPPED, call_of(calls, stale)) is None


def test_a_fingerprint_sees_constant_tensors_but_no_names_weights_or_inputs():
    def network(table):
        class Scaled(torch.nn.Linear):
            @sessions.exported
            def scale(self, x):
                return self(x) * table

        return Scaled(3, 3)

    class Reworded(torch.nn.Linear):
        @sessions.exported
        def scale(self, frames):
            """Other words, and the same arithmetic."""
            projected = self(frames)
            return projected * torch.arange(3.0)

    def of(network):
        return fingerprint(MethodCall(network, "scale", (torch.randn(1, 2, 3),)))

    first = of(network(torch.arange(3.0)))
    assert first.matches(of(Reworded(3, 3).bfloat16()))
    assert not first.matches(of(network(torch.arange(3.0).flip(0))))


def test_int8_is_close_to_float32(studio):
    plan = studio.prosody(TEXT)
    with sessions.recorded_calls():
        in_torch = studio.speak(plan).audio
    most = 0.05 if has_avx512("vnni") else 0.07  # without it the weights keep seven bits
    assert 0 < (mel_of(studio.speak(plan).audio) - mel_of(in_torch)).abs().mean() < most


def test_the_shipped_graphs_hold_no_weights_and_no_paths():
    graphs = [gzip.decompress(path.read_bytes()) for path in graph_files.SHIPPED.iterdir()]
    assert graphs and all(len(graph) < 600_000 and b".py" not in graph for graph in graphs)


@pytest.mark.slow
def test_another_network_is_exported_once_for_any_weights_and_keeps_its_floor(tmp_path, monkeypatch):
    def check(frames):
        network = Small()
        x = torch.randn(1, frames, 64)
        result, notes = fast(network, x)
        assert not notes and 0 < (result - network(x)).norm() < 0.05 * network(x).norm()

    monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path))
    check(20)
    monkeypatch.setattr(graph_files, "_export_in_another_process", refuse)
    check(33)
    (kept,) = (tmp_path / "exported").iterdir()
    kept.write_bytes(kept.read_bytes()[:-40])
    network = Small()
    x = torch.randn(1, 20, 64)
    result, (note,) = fast(network, x)
    assert "torch runs it" in note and torch.equal(result, network(x))


def test_a_take_says_so_when_torch_had_to_run_it(tmp_path, monkeypatch):
    monkeypatch.setattr(graph_files, "SHIPPED", tmp_path)
    monkeypatch.setattr(graph_files, "_export_in_another_process", refuse)
    monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path))
    (note,) = Studio("cpu").speak("Hi.").notes
    assert "torch runs it" in note


def test_a_failed_renewal_keeps_the_old_graphs(tmp_path, monkeypatch):
    (tmp_path / "old.gz").write_bytes(b"a graph")
    monkeypatch.setitem(RENEWING["renew"].__globals__, "export", refuse)
    with pytest.raises(RuntimeError, match="no exporting"):
        RENEWING["renew"]([MethodCall(Small(), "forward", (torch.ones(1, 2, 64),))], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["old.gz"]


def test_audio_does_not_depend_on_what_was_said_first(studio):
    other = Studio("cpu")
    other.speak("No!", voice="fenrir")
    assert np.array_equal(other.speak(TEXT).audio, studio.speak(TEXT).audio)
