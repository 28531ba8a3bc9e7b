import io
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile

from studio.audio.decoding import TooLong
from studio.audio.files import prepare_audio_output, read_audio, write_audio
from studio.core.errors import StudioError


def syllables(rate=24000, seconds=1):
    time = np.arange(rate * seconds) / rate
    return (0.3 * np.sin(2 * np.pi * 200 * time) * np.sin(2 * np.pi * 2 * time) ** 2).astype(np.float32)


def encoded(container, codec, *tracks, rate=24000, title="A take", video=False):
    """The bytes of a file with a track for each (channels, frames) array."""
    with av.open(file := io.BytesIO(), "w", container) as output:
        output.metadata["title"] = title
        picture = video and output.add_stream("mpeg4", 1, width=16, height=16)
        layouts = ["stereo" if len(track) == 2 else "mono" for track in tracks]
        streams = [output.add_stream(codec, rate, layout=layout) for layout in layouts]
        for stream, layout, track in zip(streams, layouts, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(np.array(track, np.float32), "fltp", layout)
            frame.sample_rate = rate
            output.mux([*stream.encode(frame), *stream.encode(None)])
        if picture:
            output.mux([*picture.encode(av.VideoFrame(16, 16, "yuv420p")), *picture.encode(None)])
    return file.getvalue()


def holds(data, seconds=1):
    read = read_audio(io.BytesIO(data))
    assert read.seconds == pytest.approx(seconds, abs=0.15 * seconds)
    assert read.audio.std() == pytest.approx(syllables().std(), rel=0.2)


@pytest.mark.parametrize(
    ("container", "codec"),
    [("wav", "pcm_s16le"), ("flac", "flac"), ("mp4", "aac"), ("aiff", "pcm_s16be"), ("wav", "pcm_s64le")],
)
def test_a_windows_1252_tag_is_not_damage(container, codec):
    data = encoded(container, codec, [syllables()], title="Cafe take")
    assert b"Cafe take" in data
    holds(data.replace(b"Cafe take", "Café take".encode("cp1252")))


def test_joined_files_are_read_to_the_end():
    first = encoded("mp3", "mp3", [syllables()])
    other = encoded("mp3", "mp3", [syllables(44100)] * 2, rate=44100)
    cover = b"ID3\3\0\0\0\1\0\0" + np.random.default_rng(0).bytes(1 << 14)
    for between in (b"", cover, b"TAG" + b"A title".ljust(125)):
        holds(first + between + first, 2)
    holds(first + other, 2)
    holds(other + first, 2)
    holds(encoded("adts", "aac", [syllables()]) * 2, 2)
    holds(encoded("ogg", "libopus", [syllables()]) + encoded("ogg", "libopus", [syllables()]), 2)
    with pytest.raises(TooLong):
        read_audio(io.BytesIO(first * 3), max_seconds=2.5)


def with_size(wav, size):
    """The WAV file, with a header that gives its sound this many bytes."""
    at = wav.index(b"data") + 4
    return wav[:at] + size.to_bytes(4, "little") + wav[at + 4 :]


def test_wav_files_in_a_row_are_read_to_the_end():
    first = encoded("wav", "pcm_s16le", [syllables()])
    alone = read_audio(io.BytesIO(first)).audio
    for size in (48_000, 0, 0x7FFFF000, 0xFFFFFFFF):
        assert np.array_equal(read_audio(io.BytesIO(with_size(first, size) * 3)).audio, np.tile(alone, 3))
    holds(first + encoded("wav", "pcm_f32le", [syllables(44100)] * 2, rate=44100), 2)
    with pytest.raises(TooLong):
        read_audio(io.BytesIO(first * 3), max_seconds=2.5)


@pytest.mark.parametrize(("container", "codec"), [("wav", "pcm_s16le"), ("aiff", "pcm_s16be"), ("flac", "flac")])
def test_a_file_that_is_cut_short_is_refused(container, codec):
    whole = encoded(container, codec, [syllables(seconds=4)])
    for share in np.random.default_rng(0).uniform(0.4, 0.98, 10):
        with pytest.raises(StudioError, match=r"was cut|damaged"):
            read_audio(io.BytesIO(whole[: int(share * len(whole))]))


def test_a_wav_file_is_held_to_its_header():
    wav = encoded("wav", "pcm_s16le", [syllables()])
    noise = np.random.default_rng(0).bytes(2001)
    chunk = b"iXML" + len(noise).to_bytes(4, "little") + noise + b"\0"
    for whole in (wav + chunk * 2, wav + b"ID3\3\0" + noise, wav + bytes(4096), with_size(wav, len(wav))):
        assert read_audio(io.BytesIO(whole)).seconds == 1
    faults = {wav[:-24_000]: "holds 50%", wav[:-24_000] + wav: "holds 50%", with_size(wav, 12_000): "more sound than"}
    for data, message in faults.items():
        with pytest.raises(StudioError, match=message):
            read_audio(io.BytesIO(data))


@pytest.mark.parametrize(("container", "codec"), [("mp4", "aac"), ("webm", "libopus")])
def test_the_track_with_the_speech_is_found(container, codec):
    speech = syllables()
    hum = 0.02 * np.sin(np.arange(24000) / 20)
    for first, second in [(0 * speech, speech), (hum, speech), (speech, 0 * speech), (speech, 2 * speech)]:
        holds(encoded(container, codec, [first], [second]))


def test_an_offset_is_not_taken_for_sound():
    speech = syllables()
    for channels in ([0 * speech + 0.9, 0.1 * speech], [0.1 * speech + 0.5, 0.1 * speech - 0.5]):
        read = read_audio(io.BytesIO(encoded("wav", "pcm_f32le", channels)))
        assert np.allclose(read.audio, 0.1 * speech, atol=1e-6)


def test_what_holds_no_sound_is_called_what_it_is():
    soundfile.write(empty := io.BytesIO(), [], 24000, format="WAV")
    causes = {encoded("mp4", "aac", video=True): "a video with no sound", empty.getvalue(): "empty", b"no": "not audio"}
    for data, cause in causes.items():
        with pytest.raises(StudioError, match=cause):
            read_audio(io.BytesIO(data))
    holds(encoded("mp4", "aac", [syllables()], video=True))


def test_a_long_take_is_saved_as_ogg(tmp_path):
    save = "import sys, numpy; from studio.audio.files import write_audio\n"
    save += "write_audio(sys.argv[1], numpy.zeros(24000 * 100, 'float32'))"
    subprocess.run([sys.executable, "-c", save, tmp_path / "new" / "long.ogg"], check=True)  # a crash ends only that
    assert soundfile.info(tmp_path / "new" / "long.ogg").duration == 100


@pytest.mark.parametrize("encoding", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
@pytest.mark.parametrize("count", [1, 2, 6, 8])
def test_channels_and_sample_format_survive(tmp_path, encoding, count):
    peak = 1 if encoding.startswith("PCM") else 3
    soundfile.write(tmp_path / "in.wav", np.random.default_rng(0).uniform(-peak, peak, (900, count)), 48000, encoding)
    recording = read_audio(tmp_path / "in.wav")
    names = ["out.wav"]
    if encoding in ("PCM_U8", "PCM_16", "PCM_24"):
        names.append("out.flac")
    for name in names:
        assert prepare_audio_output(tmp_path / name, recording) == []
        written = write_audio(tmp_path / name, recording.audio, 48000, recording.channels)
        assert np.array_equal(soundfile.read(written)[0], soundfile.read(tmp_path / "in.wav")[0])
    assert soundfile.info(tmp_path / "out.wav").subtype == encoding


def test_a_change_to_the_mix_reaches_the_channels(tmp_path):
    """So a watermark, which is put on the mono, cannot be left out of the file."""
    recording = read_audio(io.BytesIO(encoded("wav", "pcm_s24le", [syllables(), -0.5 * syllables()])))
    marked = recording.audio.copy()
    marked[2000:4000] += np.random.default_rng(0).normal(0, 0.01, 2000)
    saved = read_audio(write_audio(tmp_path / "a.wav", marked, 24000, recording.channels))
    assert np.allclose(saved.audio, marked, atol=1e-5)
    assert np.array_equal(saved.channels.samples[:, 4000:], recording.channels.samples[:, 4000:])
    assert soundfile.info(write_audio(tmp_path / "a.wav", marked[:500], 24000, recording.channels)).frames == 500


def test_a_format_that_would_lose_something_says_so_first(tmp_path):
    loud = read_audio(io.BytesIO(encoded("wav", "pcm_f32le", [5 * syllables(96000)] * 2, rate=96000)))
    with pytest.raises(StudioError, match="would be clipped"):
        prepare_audio_output(tmp_path / "a.flac", loud)
    for name in ("a.mp3", "a.ogg"):
        assert "cannot keep" in prepare_audio_output(tmp_path / name, loud)[0]
        saved = read_audio(write_audio(tmp_path / name, loud.audio, 96000, loud.channels))
        assert saved.audio.max() == pytest.approx(1.5, rel=0.1) and len(saved.channels.samples) == 2
