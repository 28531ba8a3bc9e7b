"""From normalised English to phonemes."""
