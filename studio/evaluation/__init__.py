"""Measuring the systems. A suite is a function from a `Harness` to tables. Importing this loads none of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suite:
    heading: str
    function: str  # module:function within this package
    needs: tuple[str, ...] = ()  # the options that name its data
    uses: tuple[str, ...] = ()  # the systems or checkpoints that it measures, where `--systems` does not choose them


_PAPERS = ("stable-tts", "pl-tts", "gst-bert-tts", "e3-tts")
_CLONING = ("stable-tts", "cleaner")
_SSL = ("wave-trainer-fit-ssl", "wavefit-ssl")
QUALITY = {
    "speech": Suite("Speech beside the peers", "speech:measure"),
    "robustness": Suite("Words, questions and paragraphs", "robustness:measure"),
    "style": Suite("Written styles", "style:measure", ("styles",), ("pl-tts",)),
    "axes": Suite("The axes of a style", "style:measure_axes", uses=("pl-tts",)),
    "steering": Suite("Speed and word times", "steering:measure", uses=_PAPERS),
    "editor": Suite("The prosody editor", "editor:measure", uses=("gst-bert-tts",)),
    "cloning": Suite("Cloning", "cloning:measure", ("voices",), (*_PAPERS[:3], "cleaner")),
    "cloning-prior": Suite("Cloning: what each mechanism adds", "cloning:measure_mechanisms", ("voices",), _CLONING),
    "cloning-clips": Suite("Cloning: the number of clips", "cloning:measure_clips", ("voices",), _CLONING),
    "cloning-noise": Suite("Cloning: the level of noise", "cloning:measure_noise", ("voices",), _CLONING),
    "prompting": Suite("Prompting E3-TTS", "prompting:measure", ("voices",), ("e3-tts", "stable-tts")),
    "editing": Suite("Editing speech", "editing:measure", ("voices",), ("e3-tts",)),
    "speakers": Suite("Speaker distance and classification", "speakers:measure", ("voices",), _PAPERS),
    "vocoder": Suite("The vocoder on mels", "vocoder:measure", ("voices",), ("wave-trainer-fit",)),
    "ssl": Suite("The vocoder on SSL features", "vocoder:measure_ssl", ("voices",), _SSL),
    "japanese": Suite("Japanese", "japanese:measure", ("japanese",), ("gst-bert-tts-ja", "wave-trainer-fit")),
    "diffusion": Suite("Diffusion on and off", "diffusion:measure", uses=_PAPERS[:2]),
    "mechanisms": Suite("Mechanisms in effect", "mechanisms:measure", ("corpus",), _PAPERS),
}
SPEED = {
    "sentences": Suite("Speed", "speed:measure_sentences"),
    "long": Suite("Speed on a long text", "speed:measure_long_text"),
    "jobs": Suite("Speed of the other jobs", "speed:measure_jobs", uses=(*_PAPERS, _SSL[0])),
    "busy": Suite("Speed beside other programs", "speed:measure_beside_others", uses=_PAPERS[:2]),
    "cold": Suite("Cold starts and memory", "cold:measure", uses=("stable-tts", _SSL[0])),
}
