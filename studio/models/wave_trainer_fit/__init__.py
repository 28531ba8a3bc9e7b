"""WaveTrainerFit (ICASSP 2026), and the plain WaveFit that it is compared with."""
