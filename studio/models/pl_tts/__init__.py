"""PL-TTS (Li, Mao and Shi, Interspeech 2024)."""
