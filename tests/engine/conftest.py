import pytest

TEXTS = [
    "My neighbour keeps three goats and a very old bicycle in his garden.",
    "Every morning he rides to the market and comes back with fresh bread.",
]


@pytest.fixture(scope="session")
def clips(studio, tmp_path_factory):
    """Two recordings and their transcripts."""
    folder = tmp_path_factory.mktemp("clips")
    return [studio.speak(t, "pl-tts", "george").save(folder / f"{i}.wav") for i, t in enumerate(TEXTS)], TEXTS


@pytest.fixture(scope="session")
def voice(studio, clips):
    return studio.adapt(*clips, steps=12, name="Neighbour")


@pytest.fixture(scope="session")
def pitch_of():
    import numpy as np

    from studio.audio.pitch import track_pitch

    def semitones(take, start=0.0, end=None):
        log_f0, voiced = (x[round(100 * start) : end and round(100 * end)] for x in track_pitch(take.audio))
        return 12 * np.median(log_f0[voiced]) / np.log(2)

    return semitones
