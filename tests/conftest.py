import os
import tempfile

import pytest

_HOME = tempfile.TemporaryDirectory(prefix="tts-studio-tests-", ignore_cleanup_errors=True)
os.environ["TTS_STUDIO_HOME"] = _HOME.name
if workers := os.environ.get("PYTEST_XDIST_WORKER_COUNT"):
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, os.cpu_count() // int(workers))))
    os.environ["GRADIO_SERVER_PORT"] = str(17860 + 100 * int(os.environ["PYTEST_XDIST_WORKER"].removeprefix("gw")))


@pytest.fixture(scope="session")
def studio():
    from studio import Studio

    return Studio(device="cpu")


@pytest.fixture
def shared_models(studio, monkeypatch):
    """Every new studio uses the networks that are loaded already."""
    monkeypatch.setattr("studio.engine.studio.ModelLoader", lambda *_: studio._loader)


def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = set(item.fixturenames)
        if fixtures & {"browser", "chromium"}:
            item.add_marker(pytest.mark.browser)
        if fixtures & {"browser", "chromium", "studio", "kokoro", "judges"}:
            item.add_marker(pytest.mark.slow)
