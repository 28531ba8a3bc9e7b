"""Results and samples, as files for readers and programs."""
