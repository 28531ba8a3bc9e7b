"""What judges a sound: learned models, and plain measurements."""

from studio.evaluation.judges.learned import Judges

__all__ = ["Judges"]
