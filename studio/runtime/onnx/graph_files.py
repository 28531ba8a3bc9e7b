"""Where exported graphs are kept.

Exporting takes seconds, so the graphs of the shipped networks come with the package, and `python checkpoints/export.py`
renews them. Any other is exported on first use, and kept in the user's folder.
"""

import os
import subprocess
import sys
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

import torch

from studio.core.files import write_atomically
from studio.core.paths import data_home
from studio.runtime.onnx.call import MethodCall
from studio.runtime.onnx.graph import Graph

SHIPPED = Path(__file__).with_name("graphs")


def graph_of(call: MethodCall) -> Graph:
    kept = data_home() / "exported"
    if graph := read_graph(SHIPPED, call) or read_graph(kept, call):
        return graph
    graph = _export_in_another_process(call)
    with suppress(OSError):  # with nowhere to keep it, the next process exports it again
        write_graph(kept, call, graph)
    return graph


def read_graph(folder: Path, call: MethodCall) -> Graph | None:
    """None if the folder has no graph for this call, or one that is damaged or stale."""
    try:
        graph = Graph.from_bytes(graph_path(folder, call).read_bytes())
    except (OSError, EOFError, ValueError, zlib.error):
        return None
    return graph if graph.computes(call) else None


def write_graph(folder: Path, call: MethodCall, graph: Graph) -> None:
    write_atomically(graph_path(folder, call), lambda path: path.write_bytes(graph.to_bytes()))


def graph_path(folder: Path, call: MethodCall) -> Path:
    return folder / f"{call.graph_name}.gz"


def _export_in_another_process(call: MethodCall) -> Graph:
    """The exporter patches torch for the whole process while it runs, which would disturb every other thread."""
    with tempfile.TemporaryDirectory() as folder:
        request = Path(folder, "call.pt")
        result = Path(folder, "graph.gz")
        torch.save(call, request)
        command = [sys.executable, "-m", "studio.runtime.onnx.export", str(request), str(result)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        subprocess.run(command, env=environment, check=True, capture_output=True)
        return Graph.from_bytes(result.read_bytes())
