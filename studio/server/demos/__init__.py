"""What the studio makes of itself for everybody to hear: a sample clip, its clones, and the papers' pairs."""
