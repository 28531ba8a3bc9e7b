"""Measuring the systems: the `suites` that measure, their `judges`, and their `reports`.

This module lists the suites of `evaluate` and `bench`. Importing it loads none of them.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suite:
    heading: str
    function: str  # module:function, within `suites`
    needs: tuple[str, ...] = ()  # the options that name its data
    # The systems or checkpoints that it names. It records the weights of any others as it comes to measure them.
    uses: tuple[str, ...] = ()


_VOICES = ("voices",)
_CLONING = ("stable-tts", "cleaner", "extender")
QUALITY = {
    "speech": Suite("Speech beside the peers", "speech:measure"),
    "robustness": Suite("Words, questions and paragraphs", "robustness:measure"),
    "style": Suite("Written styles", "style:measure", needs=("styles",), uses=("pl-tts",)),
    "descriptions": Suite("Unseen descriptions", "descriptions:measure"),
    "emotions": Suite("Emotions", "emotions:measure", needs=("ravdess",), uses=("pl-tts",)),
    "axes": Suite("The axes of a style", "style:measure_axes", uses=("pl-tts",)),
    "steering": Suite("Speed and word times", "steering:measure"),
    "editor": Suite("The prosody editor", "editor:measure"),
    "cloning": Suite("Cloning", "cloning:measure", needs=_VOICES, uses=(*_CLONING, "pl-tts")),
    "cloning-prior": Suite(
        "Cloning: what each mechanism adds", "cloning:measure_mechanisms", needs=_VOICES, uses=_CLONING
    ),
    "cloning-clips": Suite("Cloning: the number of clips", "cloning:measure_clips", needs=_VOICES, uses=_CLONING),
    "cloning-noise": Suite("Cloning: the level of noise", "cloning:measure_noise", needs=_VOICES, uses=_CLONING),
    "cloning-band": Suite("Cloning: the top band", "bandwidth:measure", needs=_VOICES, uses=_CLONING),
    "prompting": Suite("Prompting E3-TTS", "prompting:measure", needs=_VOICES, uses=("e3-tts", "stable-tts")),
    "editing": Suite("Editing speech", "editing:measure", needs=_VOICES),
    "speakers": Suite("Speaker distance and classification", "speakers:measure", needs=_VOICES, uses=("e3-tts",)),
    "vocoder": Suite("The vocoder on mels", "vocoder:measure", needs=_VOICES, uses=("wave-trainer-fit",)),
    "ssl": Suite(
        "The vocoder on SSL features",
        "vocoder:measure_ssl",
        needs=_VOICES,
        uses=("wave-trainer-fit-ssl", "wavefit-ssl"),
    ),
    "japanese": Suite(
        "Japanese", "japanese:measure", needs=("japanese",), uses=("gst-bert-tts-ja", "wave-trainer-fit")
    ),
    "diffusion": Suite("Diffusion on and off", "diffusion:measure", uses=("stable-tts", "pl-tts")),
    "mechanisms": Suite(
        "Mechanisms in effect",
        "mechanisms:measure",
        needs=("corpus",),
        uses=("stable-tts", "pl-tts", "gst-bert-tts", "e3-tts"),
    ),
}
SPEED = {
    "sentences": Suite("Speed", "speed:measure_sentences"),
    "long": Suite("Speed on a long text", "speed:measure_long_text"),
    "jobs": Suite("Speed of the other jobs", "jobs:measure", uses=("wave-trainer-fit-ssl",)),
    "busy": Suite("Speed beside other programs", "jobs:measure_beside_others", uses=("stable-tts", "pl-tts")),
    "cold": Suite("Cold starts and memory", "cold:measure", uses=("stable-tts", "wave-trainer-fit-ssl")),
}
