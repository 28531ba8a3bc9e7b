"""Text files as people save them: UTF-8, UTF-16 or Windows-1252."""

from pathlib import Path

import charset_normalizer

from studio.errors import StudioError


def decode_text(data: bytes, name: str) -> str:
    text = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise StudioError(f"{name} is not a text file. Save it as UTF-8 text.")
    return str(text)


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), path.name)
    except OSError as error:
        raise StudioError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
