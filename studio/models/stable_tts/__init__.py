"""Stable-TTS (Han et al., ICASSP 2025)."""
