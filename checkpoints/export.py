"""Renews the ONNX graphs that come with the package: python checkpoints/export.py

Run it after changing what a network computes, or its sizes. The graphs hold no weights, so training needs no new ones.
If any export fails, the shipped graphs stay as they were.
"""

from pathlib import Path

from studio import Studio
from studio.runtime.onnx.call import MethodCall
from studio.runtime.onnx.export import export
from studio.runtime.onnx.graph_files import SHIPPED, graph_path, read_graph, write_graph
from studio.runtime.onnx.sessions import recorded_calls


def calls_of(studio: Studio, english: str = "Good morning.", japanese: str = "雨です。") -> list[MethodCall]:
    """One for each graph. The texts are short, since each graph's check at start-up runs at their size."""
    with recorded_calls() as calls:
        for model in studio.models:
            studio.speak(english, model)
        studio.speak(english, predictor="adaptor")
        studio.speak(japanese)
    return list({call.graph_name: call for call in calls}.values())


def renew(calls: list[MethodCall], folder: Path) -> None:
    graphs = [read_graph(folder, call) or export(call) for call in calls]
    for call, graph in zip(calls, graphs, strict=True):
        write_graph(folder, call, graph)
    for unused in set(folder.iterdir()) - {graph_path(folder, call) for call in calls}:
        unused.unlink()


if __name__ == "__main__":
    renew(calls_of(Studio("cpu")), SHIPPED)
