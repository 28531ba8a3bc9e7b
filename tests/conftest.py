import os
import tempfile

import pytest

_HOME = tempfile.TemporaryDirectory(prefix="tts-studio-tests-", ignore_cleanup_errors=True)
os.environ["TTS_STUDIO_HOME"] = _HOME.name


@pytest.fixture(scope="session")
def studio():
    from studio import Studio

    return Studio(device="cpu")
