"""Creates or updates a Space and its private bucket."""

from pathlib import Path

from huggingface_hub import HfApi, SpaceHardware, Volume
from huggingface_hub.errors import HfHubHTTPError

from studio.core.errors import StudioError
from studio.server.space.folder import RENEWED, STORAGE
from studio.server.visitors.access import SECRET_VARIABLE, stored_secret
from studio.server.visitors.settings import SETTINGS_FILE, settings_file
from studio.systems.arguments import one_of

_MOUNT = "/data"
_HARDWARE = {"zerogpu": SpaceHardware.ZERO_A10G} | {each.value: each for each in SpaceHardware}
_ADVICE_BY_STATUS = {
    401: "Log in with `hf auth login`, with a token that may write",
    402: "The account's plan does not cover this. A free one may have two Spaces, and only with --hardware zerogpu",
    403: "The account or its token may not do this. Check the part of the name before the slash, and the plan",
}
_USUAL_ADVICE = "Check the name and the connection, and log in with `hf auth login`"


def hardware_named(name: str) -> SpaceHardware:
    return _HARDWARE[one_of(name, _HARDWARE, "hardware")]


def upload(folder: Path, name: str, api: HfApi, hardware: SpaceHardware | None = None, private: bool = False) -> str:
    """Returns the owner's link to the Space `user/name`."""
    secret = stored_secret(folder / STORAGE)
    try:
        _set_up_space(api, name, hardware, private)
        _set_up_bucket(api, name, folder / STORAGE)
        api.add_space_secret(name, SECRET_VARIABLE, secret)
        api.upload_folder(
            repo_id=name,
            repo_type="space",
            folder_path=folder,
            ignore_patterns=[f"{STORAGE}/*", "*.pyc"],
            delete_patterns=[f"{renewed}/*" for renewed in RENEWED],
            commit_message="Update TTS Studio",
        )
        return f"{api.space_info(name).host}/?key={secret}"
    except StudioError:
        raise
    except Exception as error:  # the hub client raises its transport's errors as well as its own
        status = error.response.status_code if isinstance(error, HfHubHTTPError) else 0
        advice = _ADVICE_BY_STATUS.get(status, _USUAL_ADVICE)
        raise StudioError(f"{name} could not be uploaded ({error}). {advice}. Then run the command again.") from error


def _set_up_space(api: HfApi, name: str, hardware: SpaceHardware | None, private: bool) -> None:
    """A new one is on ZeroGPU, which is all that a free account may have. An old one changes only as it is asked to."""
    if not api.repo_exists(name, repo_type="space"):
        hardware = hardware or SpaceHardware.ZERO_A10G
        api.create_repo(name, repo_type="space", space_sdk="gradio", space_hardware=hardware, private=private or None)
        return
    if private:
        api.update_repo_settings(name, repo_type="space", private=True)
    if hardware:
        api.request_space_hardware(name, hardware)


def _set_up_bucket(api: HfApi, name: str, storage: Path) -> None:
    bucket = f"{name}-storage"
    api.create_bucket(bucket, private=True, exist_ok=True)
    if not api.bucket_info(bucket).private:
        raise StudioError(f"The bucket {bucket} is public, and would show every answer. Make it private.")
    studies = storage / "studies"
    if studies.is_dir():  # what is there already may hold answers, so it is never replaced
        api.sync_bucket(str(studies), f"hf://buckets/{bucket}/studies", ignore_existing=True, quiet=True)
    if settings := settings_file(storage):
        api.batch_bucket_files(bucket, add=[(settings, SETTINGS_FILE)])
    api.set_space_volumes(name, [Volume(type="bucket", source=bucket, mount_path=_MOUNT)])
    api.add_space_variable(name, "TTS_STUDIO_HOME", _MOUNT)
