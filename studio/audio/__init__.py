"""Sound: files, levels, pitch and spectra, and the values `Take` and `Voice`. Only `spectral` imports torch."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 24_000  # Hz, of every model
HOP = 240  # samples in a frame: 10 ms
FRAME_RATE = SAMPLE_RATE // HOP  # frames a second
MIN_F0 = 55.0  # Hz
MAX_F0 = 600.0

type Samples = NDArray[np.float32]
