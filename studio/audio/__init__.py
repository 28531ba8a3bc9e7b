"""Sound: files, levels, pitch and spectra. Only `spectral` imports torch."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 24_000  # Hz, of every model
HOP = 240  # samples in a frame: 10 ms
FRAME_RATE = SAMPLE_RATE // HOP  # frames a second
MIN_F0, MAX_F0 = 55.0, 600.0  # Hz

Samples = NDArray[np.float32]
