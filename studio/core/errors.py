"""The one exception that users are meant to see."""


class StudioError(Exception):
    """Something that the user can put right. The message names the cause, and says what to do."""
