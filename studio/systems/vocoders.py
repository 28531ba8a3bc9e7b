"""The vocoders by name, and the checkpoint that serves each kind of features."""

from studio.core.errors import StudioError

VOCODERS = {"wave-trainer-fit": "WaveTrainerFit", "wavefit": "WaveFit"}
DEFAULT_VOCODER = next(iter(VOCODERS))
_CHECKPOINTS = {
    ("wave-trainer-fit", "mel"): "wave-trainer-fit",
    ("wave-trainer-fit", "ssl"): "wave-trainer-fit-ssl",
    ("wavefit", "ssl"): "wavefit-ssl",
}
SPEECH_VOCODER = _CHECKPOINTS[DEFAULT_VOCODER, "mel"]  # the mel systems', unless an entry names another


def vocoder_checkpoint(vocoder: str, features: str) -> str:
    for key, name in _CHECKPOINTS.items():  # no look-up, since a caller may pass what cannot be hashed
        if key == (vocoder, features):
            return name
    choices = "; ".join(f"{name} with {kind}" for name, kind in _CHECKPOINTS)
    raise StudioError(f"There is no vocoder {vocoder!r} for the features {features!r}. Choose from: {choices}.")
