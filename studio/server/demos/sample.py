"""A noisy clip of nobody's voice, for those who have no recording at hand."""

import numpy as np

from studio.audio.files import Recording
from studio.core.progress import OnProgress
from studio.server.jobs.table import HostedStudio

# About 20 seconds when read aloud, with a question, an exclamation and most of the sounds of English.
SCRIPT = (
    "On Thursday morning, the children found a huge yellow kite caught in the branches of our old pear tree.",
    "Would you measure the cloth again, and join me for lunch if you have time?",
    "What a pleasure it was! The choir sang with joy, though the noise of the rain nearly drowned every voice.",
)
SAMPLE_CLONE = "sample clone"  # the name of the voice that is cloned from it
_VOICE = "george"
_NOISE = 0.2  # of the speech's own level: 14 dB below it


def noisy_sample(studio: HostedStudio, progress: OnProgress) -> Recording:
    take = studio.speak(" ".join(SCRIPT), voice=_VOICE, progress=progress)
    noise = np.random.default_rng(0).normal(0, _NOISE * take.audio.std(), len(take.audio))
    return Recording(take.audio + noise.astype(np.float32), take.sample_rate)
