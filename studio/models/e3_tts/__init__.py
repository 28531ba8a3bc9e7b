"""E3-TTS (Gao et al., ASRU 2023)."""
