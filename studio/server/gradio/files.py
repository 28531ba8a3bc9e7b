"""Where Gradio keeps files, and how it names and serves them."""

import os
from pathlib import Path
from urllib.parse import quote

from gradio_client.utils import strip_invalid_filename_characters


def set_cache_folder(folder: Path) -> None:
    """Call before any component is made. Gradio then hands out the files in this folder without copying them.

    It has no argument for the folder, and reads only the environment.
    """
    os.environ["GRADIO_TEMP_DIR"] = str(folder)


def safe_file_name(name: str) -> str:
    """Gradio's own rule for the names of uploads, so that a result is named as an upload would be."""
    return strip_invalid_filename_characters(Path(name).name)


def file_url(path: Path) -> str:
    """Gradio gives an address only to a component's value, and the studio's own HTML needs one too.

    It is relative to the page, so that it holds behind any proxy.
    """
    return f"gradio_api/file={quote(path.as_posix())}"
