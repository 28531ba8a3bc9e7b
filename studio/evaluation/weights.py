"""The digests that a result records, by the names that it gives them."""

from studio.core.checkpoint import joint_digest, read_checkpoint
from studio.systems import System
from studio.systems.checkpoints import STYLE_ENCODER, CheckpointSource


def speech_weights(system: System, title: str) -> dict[str, str]:
    """All that makes a system's sound, but for what reads and acts a style."""
    return _weights(system, title, of_styles=False) or {title: system.weights()}


def style_weights(system: System, title: str) -> dict[str, str]:
    """What reads and acts its styles. Only a suite that tests styles depends on these."""
    return _weights(system, f"Styles of {title}", of_styles=True)


def _weights(system: System, name: str, of_styles: bool) -> dict[str, str]:
    source = system.source
    if not isinstance(source, CheckpointSource):
        return {}
    style_roles = {STYLE_ENCODER, *source.declaration.extras}
    roles = source.roles(system.language)
    folders = [folder for role, folder in roles.items() if (role in style_roles) == of_styles]
    return {name: joint_digest(map(read_checkpoint, folders))} if folders else {}
