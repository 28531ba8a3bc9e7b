"""GST-BERT-TTS (Ogura et al., Interspeech 2025)."""
