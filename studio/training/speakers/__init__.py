"""Training the speaker encoder, which needs no transcripts and so no prepared corpus."""
