"""Whatever text, audio or voice file comes in, the engine gives finite sound or a StudioError."""

import json
import tracemalloc
from contextlib import nullcontext, suppress

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import save_file

from studio import StudioError, Voice
from studio.audio.files import Recording, read_audio
from studio.server.jobs.watermark import detect, mark


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )


def check(take):
    assert len(take.audio) and np.isfinite(take.audio).all() and np.abs(take.audio).max() <= 1


FRAGMENTS = ["Hi", "café", "$1e9", "-0.0", "3/0", "12:61", "XIV", "<b>", "**", "…", "?!"]
FRAGMENTS += ["\0", "\ud800", "٣", "🙂", "ǅ"]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=5).map(" ".join)
damage = st.tuples(
    st.lists(st.tuples(st.integers(0, 120) | st.integers(0, 1 << 20), st.integers(0, 255)), max_size=6),
    st.just(1.0) | st.floats(0, 1),
)


WHOLE = ([], 1.0)


def refusable(unless):
    """So that refusing everything does not pass."""
    return nullcontext() if unless else suppress(StudioError)


def damaged(source, target, changes, share):
    data = bytearray(source.read_bytes())
    for at, value in changes:
        data[at % len(data)] = value
    target.write_bytes(data[: int(share * len(data))])
    return target


@pytest.mark.parametrize("model", ["stable-tts", "pl-tts", "gst-bert-tts", "e3-tts"])
@seeded(15)
@given(text=texts, style=st.none() | texts, seed=st.integers(-1, 2**63))
@example(text="Hi, café 🙂", style=None, seed=1)
def test_any_text(studio, model, text, style, seed):
    with refusable(unless=text == "Hi, café 🙂"):
        check(studio.speak(text, model, style=style, seed=seed, steps=2))


@seeded(80)
@given(extension=st.sampled_from(["wav", "flac", "ogg", "mp3"]), damage=damage)
@example(extension="mp3", damage=WHOLE)
def test_any_damaged_recording(studio, speech, tmp_path, extension, damage):
    if not (source := tmp_path / f"source.{extension}").exists():
        soundfile.write(source, speech.audio[:12_000], 24_000)
    with refusable(unless=damage == WHOLE):
        recording = read_audio(damaged(source, tmp_path / "upload", *damage), 3)
        check(studio.resynthesize(recording, "mel"))


@seeded(15)
@given(
    kind=st.sampled_from(["speech", "noise", "click", "square"]),
    gain=st.sampled_from([1.0, 0.0, 1e-3, 50.0, 1e30, float("nan")]),
    offset=st.sampled_from([0.0, 0.9]),
    samples=st.sampled_from([9_000, 1, 2_000]),
    rate=st.sampled_from([8_000, 1, 11_025, 22_050]),
    channels=st.integers(1, 3),
)
@example(kind="speech", gain=1.0, offset=0.0, samples=9_000, rate=8_000, channels=2)
def test_any_signal(studio, speech, tmp_path, kind, gain, offset, samples, rate, channels):
    signal = {
        "speech": Recording(speech.audio, 24_000).at(8_000)[:samples],
        "noise": np.random.default_rng(0).uniform(-1, 1, samples),
        "click": np.eye(1, samples)[0],
        "square": np.sign(np.sin(np.arange(samples) / 8)),
    }[kind]
    soundfile.write(path := tmp_path / "clip.wav", np.tile(gain * signal + offset, (channels, 1)).T, rate, "FLOAT")
    (report,) = studio.examine([path], ["The old lighthouse"])
    assert np.isfinite([report.snr_db, report.speech_seconds, report.bandwidth_hz]).all()
    with refusable(unless=(gain, samples, rate) == (1, 9_000, 8_000)):
        check(take := mark(studio.resynthesize(path, "ssl")))
        detect(Recording(take.audio, take.sample_rate))
    with suppress(StudioError):
        assert np.isfinite(studio.edit(path, "The new lighthouse", "The old lighthouse").audio).all()


@pytest.fixture(scope="module")
def voice_file(studio, speech, tmp_path_factory):
    return studio.adapt([speech], [speech.text], steps=0).save(tmp_path_factory.mktemp("voice") / "voice.safetensors")


@seeded(20)
@given(damage=damage)
@example(damage=WHOLE)
def test_any_damaged_voice_file(studio, voice_file, tmp_path, damage):
    with refusable(unless=damage == WHOLE):
        check(studio.speak("Hi.", voice=Voice.load(damaged(voice_file, tmp_path / "upload", *damage))))


values = st.none() | st.booleans() | st.integers(-1, 1) | st.floats() | texts | st.lists(texts, max_size=2)
arrays = st.builds(
    np.full,
    st.sampled_from([(0,), (1, 2), (2_400,)]),
    st.sampled_from([0, 32_000]),
    st.sampled_from([np.int16, np.float16, np.float32]),
)


@seeded(40)
@given(data=st.data())
def test_any_forged_voice_file(studio, voice_file, tmp_path, data):
    with safe_open(voice_file, "numpy") as file:
        header = file.metadata()
        tensors = {name: file.get_tensor(name) for name in sorted(file.keys())}
    about = json.loads(header["voice"])
    key = data.draw(st.sampled_from([*about, *tensors]))
    if key in about:
        about[key] = data.draw(values)
    else:
        tensors[key] = data.draw(arrays)
    save_file(tensors, tmp_path / "upload", header | {"voice": json.dumps(about), "format": "1"})  # no checksum
    with suppress(StudioError):
        check(studio.speak("Hi.", voice=Voice.load(tmp_path / "upload")))


@pytest.mark.parametrize("honest", [True, False])
def test_a_small_file_of_hours_is_refused_in_little_memory(studio, tmp_path, honest):
    with soundfile.SoundFile(path := tmp_path / "hours.flac", "w", 8_000, 1) as file:
        file.write(np.zeros(2 * 3600 * 8_000, np.int16))
    data = bytearray(path.read_bytes())
    if not honest:
        data[22:26] = (8_000).to_bytes(4)  # its header now says one second
    path.write_bytes(data)
    assert len(data) < 1_000_000
    tracemalloc.start()
    try:
        with pytest.raises(StudioError, match="longer than 600 seconds"):
            studio.resynthesize(path)
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()
