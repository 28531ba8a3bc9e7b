"""What a caller can ask of the engine, and how it is admitted, queued and run."""
