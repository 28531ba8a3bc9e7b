"""Where the files of a pretrained part are: in a folder, in the hub's cache, or yet to be downloaded."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from studio.core.errors import StudioError

_DESCRIPTIONS = ["*.json", "*.txt", "*.jinja", "tokenizer.model"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # the second for a repository without the first, as WavLM's


@contextmanager
def _downloading(name: str, mend: str) -> Iterator[None]:
    from huggingface_hub.errors import GatedRepoError

    try:
        yield
    except Exception as error:  # the hub client raises its transport's errors as well as its own
        if isinstance(error, GatedRepoError) or isinstance(error.__cause__, GatedRepoError):
            raise StudioError(
                f"{name} is gated. Accept its licence on its page at huggingface.co, then log in with `hf auth login`."
            ) from error
        raise StudioError(f"{name} could not be downloaded ({type(error).__name__}). {mend}") from error


def hub_file(repository: str, name: str, mend: str = "Check the network connection.") -> Path:
    """One file of a repository. A cached file costs no request."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, name)
    with _downloading(f"{repository}/{name}", mend):
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, name))


def locate(name: str) -> Path:
    """The folder of a model. The network is touched only if it is not on disk yet."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub.errors import LocalEntryNotFoundError

    mend = "Check the name, the connection and the free disk space, then run `tts-studio download`."
    with _downloading(name, mend):
        for weights in _WEIGHTS:
            with suppress(LocalEntryNotFoundError):
                if folder := _snapshot(name, weights, offline=True):
                    return folder
        for weights in _WEIGHTS:
            if folder := _snapshot(name, weights, offline=False):
                return folder
    raise StudioError(f"{name} holds no weights that transformers can load. Check the name.")


def _snapshot(name: str, weights: str, *, offline: bool) -> Path | None:
    """The repository's folder in the cache, if it has files that match the pattern `weights`."""
    from huggingface_hub import snapshot_download

    folder = Path(snapshot_download(name, allow_patterns=[*_DESCRIPTIONS, weights], local_files_only=offline))
    return folder if any(folder.glob(weights)) else None
