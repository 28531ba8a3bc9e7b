"""What diffusion adds: the mel systems' speech with it, and from the decoder's mean alone."""

from unittest.mock import patch

from studio.evaluation.harness import INTERVALS, Harness, with_progress
from studio.evaluation.reports.scoreboard import Row, Table

SYSTEMS = ("stable-tts", "pl-tts")  # whose papers rest on it
_SENTENCES = 48


def measure(harness: Harness) -> list[Table]:
    texts = harness.sentences[:_SENTENCES]
    rows: list[Row] = []
    for system in with_progress(SYSTEMS, "Systems"):
        model = harness.studio.system(system)
        lines = harness.in_rotation(texts, system)
        renderer = model.network.acoustic.renderer
        on = [harness.studio.speak(text, system, voice) for text, voice in lines]
        # The renderer is called directly, since a GPU would replay the graph that it captured with diffusion.
        with patch.object(model, "_render", renderer), patch.object(renderer, "refine", lambda mel, *_: mel.mean):
            off = [harness.studio.speak(text, system, voice) for text, voice in lines]
        for name, takes in (("On", on), ("Off", off)):
            rows.append({"System": harness.title(system), "Diffusion": name, **harness.scores(texts, takes)})
    note = f"{len(texts)} sentences, rotating over the voices. {INTERVALS}"
    return [Table("With the same prosody and the same vocoder", rows, note)]
