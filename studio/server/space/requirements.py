"""A Space's requirements. It is built again at times that the platform chooses, so they name exact versions."""

from collections.abc import Iterable
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

_NEWEST_TORCH = Version("2.13.0")  # of those that ZeroGPU lists
_SPACES = "spaces>=0.51"  # the platform installs the version that suits its own side


def pinned(lines: Iterable[str]) -> list[str]:
    """Each requirement at the version that is installed here, wherever the platform allows that one."""
    # The platform installs Gradio with all its extras, and those hold some packages back.
    platform = [Requirement(line) for line in metadata.requires("gradio") or ()]
    without_comments = [line.partition("#")[0].strip() for line in lines]
    needs = [Requirement(line) for line in without_comments if line]
    return [*(_pinned(need, platform) for need in needs), _SPACES]


def _pinned(need: Requirement, platform: list[Requirement]) -> str:
    try:
        installed = Version(metadata.version(need.name))
    except metadata.PackageNotFoundError:
        return str(need)
    name = canonicalize_name(need.name)
    version = Version(installed.public)  # without a build's tag, such as +cpu
    if name == "torch":
        version = min(version, _NEWEST_TORCH)
    if any(canonicalize_name(other.name) == name and version not in other.specifier for other in platform):
        return str(need)
    return f"{need.name}=={version}"
