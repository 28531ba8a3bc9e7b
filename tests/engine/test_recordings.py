"""Cloning, editing and resynthesis."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import torch

from studio import StudioError, Voice
from studio.audio.files import Recording, read_audio, resample
from studio.audio.level import at_speech_level
from studio.audio.spectral import mel_cepstral_distortion
from studio.cli import main
from studio.evaluation.judges.acoustics import band_levels_db, top_band_db
from studio.evaluation.suites.bandwidth import BANDS_HZ
from studio.models.cleaner import Cleaner
from studio.models.samples import clean
from studio.runtime.threads import torch_threads


def encode(path, codec, channels, rate):
    if codec == "mp3":  # PyAV 19 cannot finish a stereo one
        soundfile.write(path, channels.T, rate)
        return path
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels), "fltp", "stereo")
        frame.sample_rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wav", "pcm_s24le", 96000),
        ("a.flac", "flac", 44100),
        ("a.mp3", "mp3", 44100),
        ("a.m4a", "aac", 48000),
        ("a.webm", "libopus", 48000),
    ],
)
def test_any_format_with_a_dead_channel_gives_the_same_sound(clips, tmp_path, name, codec, rate):
    original = read_audio(clips[0][0])
    live = original.at(rate)
    read = read_audio(encode(tmp_path / name, codec, np.stack([0 * live, live]), rate))
    assert read.seconds == pytest.approx(original.seconds, abs=0.08)
    assert read.audio.std() == pytest.approx(original.audio.std(), rel=0.08)


def test_each_bad_clip_is_named_and_the_others_are_kept(studio, clips, tmp_path):
    paths, texts = clips
    soundfile.write(tmp_path / "silent.wav", np.zeros(48000), 16000)
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 0.1, 48000), 16000)
    soundfile.write(tmp_path / "long.flac", np.zeros(8000 * 700), 8000)
    (tmp_path / "broken.mp3").write_bytes(b"not sound")
    bad = [tmp_path / name for name in ("silent.wav", "hiss.wav", "long.flac", "broken.mp3")]
    reports = studio.examine([*bad, *paths], [None] * 4 + [texts[1], None])
    causes = [
        "silent.wav is silent",
        "hiss.wav holds noise",
        "long.flac is longer",
        "broken.mp3 is damaged",
        "0.wav does not match",
    ]
    assert all(cause in report.problem for cause, report in zip(causes, reports, strict=False))
    assert reports[-1].problem is None and "market" in reports[-1].transcript
    voice = studio.adapt(reports, steps=0)
    assert (len(voice.clips), len(voice.notes)) == (1, 5)
    with pytest.raises(StudioError, match=r"silent\.wav.*needs 3 seconds"):
        studio.adapt(bad[:1])


def test_the_report_and_the_cleaner_on_a_spoiled_clip(studio, clips):
    pure = read_audio(clips[0][0]).audio
    noisy = pure + np.random.default_rng(0).normal(0, pure.std() / 10**0.5, len(pure)).astype(np.float32)
    narrow = Recording(resample(pure, 24000, 8000).clip(-0.1, 0.1), 8000)
    first, second = studio.examine([Recording(noisy, 24000), narrow], [clips[1][0]] * 2)
    assert first.snr_db == pytest.approx(10, abs=3) and first.clipped_share == 0
    assert second.bandwidth_hz <= 4000 and second.clipped_share > 0.01
    cleaned = clean(studio._loader, noisy).audio
    assert mel_cepstral_distortion(pure[: len(cleaned)], cleaned) < 0.7 * mel_cepstral_distortion(pure, noisy)


def test_a_voice_survives_its_file_and_new_weights(studio, voice, tmp_path):
    loaded = Voice.load(voice.save(tmp_path / "me.safetensors"))
    assert (loaded.name, loaded.identity) == ("Neighbour", voice.identity)
    assert sum(array.nbytes for array in loaded.tensors.values()) < 5e6
    expected = studio.speak("Hello there.", voice=voice).audio
    refitted = studio.speak("Hello there.", voice=replace(loaded, weights="older", tensors={}))
    assert "fitted again" in refitted.notes[0] and np.array_equal(refitted.audio, expected)
    torch.save({"a": 1}, tmp_path / "pickle.safetensors")
    with pytest.raises(StudioError, match="not a voice file"):
        Voice.load(tmp_path / "pickle.safetensors")


def test_two_people_cloning_at_once_change_nothing_shared(studio, clips, voice):
    before = studio.speak("Hello there.").audio
    reports = []
    with ThreadPoolExecutor(2) as pool:
        same = pool.submit(studio.adapt, *clips, steps=12, progress=reports.append)
        other = pool.submit(studio.adapt, *clips, steps=12, prior_preservation=False)
        assert np.array_equal(studio.speak("Hello there.").audio, before)
    assert same.result().identity == voice.identity != other.result().identity
    assert set(next(report.losses for report in reports if report.losses)) == {"diffusion", "mel", "prior preservation"}
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_models_fitted_side_by_side_are_those_fitted_in_turn(studio, clips):
    reports = studio.examine(*clips)
    voices = []
    for threads in (1, 2):
        with torch_threads(threads):
            voices.append(studio.adapt(reports, steps=4))
    assert voices[0].identity == voices[1].identity and studio.is_fitted(voices[1])


def test_every_system_speaks_in_the_cloned_voice(studio, voice, pitch_of):
    own = pitch_of(voice.clips[0])
    takes = studio.compare("The weather should be fine tomorrow.", voice)
    assert tuple(takes) == studio.models
    for take in takes.values():
        assert take.voice == "Neighbour" and pitch_of(take) == pytest.approx(own, abs=3), take.model


def test_a_clone_of_narrow_clips_has_a_top_band_in_every_system(studio, clips):
    narrow = [Recording(read_audio(path).at(16000), 16000) for path in clips[0]]
    for take in studio.compare("She sells fresh fish.", studio.adapt(narrow, clips[1], steps=0)).values():
        assert -22 < top_band_db([take]) < 5, take.model


def test_a_brighter_speaker_has_a_brighter_clone(studio, clips):
    audio = np.concatenate([read_audio(path).audio for path in clips[0]])
    is_top = np.fft.rfftfreq(len(audio), 1 / 24000) > 8000
    levels = []
    for decibels in (-6, 0):
        clip = np.fft.irfft(np.fft.rfft(audio) * np.where(is_top, 10 ** (decibels / 20), 1)).astype(np.float32)
        voice = studio.adapt([Recording(clip, 24000)], [" ".join(clips[1])], steps=0)
        levels.append(top_band_db([studio.speak("She sells fresh fish.", voice=voice)]))
    assert levels[1] - levels[0] == pytest.approx(6, abs=2)


def test_the_cleaner_is_shown_a_noisy_narrow_clip_as_full_band(studio, clips, monkeypatch):
    shown = []
    monkeypatch.setattr(Cleaner, "forward", lambda _, mel: shown.append(mel) or mel)
    pure = read_audio(clips[0][0]).at(16000)
    noise = np.random.default_rng(0).normal(0, pure.std() / 3, len(pure)).astype(np.float32)
    clean(studio._loader, resample(pure + noise, 16000, 24000))
    assert torch.equal(shown[0][..., -1], shown[0][..., 86]) and shown[0][..., -1].mean() > -1


def test_the_cleaner_spares_every_band_of_a_clean_clip(studio, clips):
    pure = at_speech_level(read_audio(clips[0][0]).audio)
    before, after = (band_levels_db([Recording(x, 24000)], BANDS_HZ) for x in (pure, clean(studio._loader, pure).audio))
    assert after == pytest.approx(before, abs=1.5)


def outside(audio, spans, rate=44100):
    return np.concatenate(np.split(audio, np.round(rate * np.ravel(spans)).astype(int))[::2])


def test_several_edits_leave_the_rest_sample_for_sample(studio, clips):
    recording = Recording(np.concatenate([read_audio(path).at(44100) for path in clips[0] * 2]), 44100)
    old = " ".join(clips[1] * 2)
    take = studio.edit(recording, old.replace("goats", "horses", 1).replace("very ", "", 1) + " Thank you.", old)
    assert (take.sample_rate, len(take.spans), take.weights) == (44100, 3, studio.systems["e3-tts"].weights())
    assert np.array_equal(outside(take.audio, take.spans), outside(recording.audio, take.replaced))
    assert np.abs(np.diff(take.audio)).max() < 1.5 * np.abs(np.diff(recording.audio)).max()
    assert "horses" in studio.transcribe(take)


@pytest.mark.parametrize(("encoding", "peak"), [("PCM_24", 0.5), ("FLOAT", 4.0)])
def test_an_edit_keeps_channels_depth_and_peaks_past_full_scale(studio, clips, tmp_path, encoding, peak):
    speech = read_audio(clips[0][0]).at(44100)
    text = clips[1][0]
    hiss = np.random.default_rng(0).normal(0, 1e-4, (len(speech), 2))
    soundfile.write(
        tmp_path / "in.wav", np.outer(speech / abs(speech).max(), [peak, -peak / 2]) + hiss, 44100, encoding
    )
    take = studio.edit(tmp_path / "in.wav", text.replace("goats", "horses").replace("very ", ""), text)
    before, after = (soundfile.read(path)[0] for path in (tmp_path / "in.wav", take.save(tmp_path / "out.wav")))
    assert soundfile.info(tmp_path / "out.wav").subtype == encoding
    assert np.array_equal(outside(after, take.spans), outside(before, take.replaced))
    left, right = after[slice(*np.round(44100 * np.array(take.spans[0])).astype(int))].T
    assert np.allclose(left, -2 * right, atol=0.01 * peak) and 0.5 < left.std() / before[:, 0].std() < 2


@pytest.mark.parametrize("features", ["mel", "ssl"])
def test_a_long_quiet_recording_is_rebuilt_at_its_level(studio, clips, features):
    audio = 0.2 * np.concatenate([read_audio(path).audio for path in clips[0] * 2])
    trace = studio.trace(Recording(audio, 24000), features)
    rebuilt = trace.iterates[-1].audio
    assert len(rebuilt) == len(audio) and abs(20 * np.log10(rebuilt.std() / audio.std())) < 1.5
    assert trace.errors[-1] < min(trace.errors[0], 4) and trace.prior_db.shape[1] == 481
    assert np.abs(np.diff(rebuilt)).max() < 2 * np.abs(np.diff(audio)).max()


def test_the_commands(clips, tmp_path, capsys):
    (clip, _), (text, _) = clips
    voice = str(tmp_path / "v.safetensors")
    out = str(tmp_path / "out.flac")
    assert main(["adapt", str(clip), "--transcripts", text, "--steps", "0", "-o", voice]) == 0
    assert main(["say", "Hi.", "--voice", voice, "-o", out]) == 0
    soundfile.write(stereo := tmp_path / "stereo.wav", np.outer(read_audio(clip).audio, [0.9, 0.7]), 24000, "PCM_24")
    assert main(["edit", str(stereo), text.replace("very ", ""), "--transcript", text, "-o", out]) == 0
    assert np.array_equal(soundfile.read(out, 24000)[0], soundfile.read(stereo, 24000)[0])
    assert 0.1 < read_audio(clip).seconds - read_audio(out).seconds < 0.6
    assert main(["resynthesize", str(clip), "--features", "mel", "-o", str(clip)]) == 2
    assert "would be lost" in capsys.readouterr().err


def test_short_ogg_files_of_any_length_are_read(tmp_path):
    for count in range(2400, 12000, 600):
        soundfile.write(tmp_path / "short.ogg", 0.1 * np.sin(np.arange(count) / 9), 24000)
        assert read_audio(tmp_path / "short.ogg").seconds == pytest.approx(count / 24000, abs=0.05)


def test_beeps_are_not_speech_and_one_word_is(studio):
    time = np.arange(96000) / 24000
    tune = np.array([262, 330, 392, 523, 440, 349, 294, 262])[(2 * time).astype(int)]
    siren = 400 + 120 * np.sin(4 * time)
    tones = [(0 * time + 400, time % 1 < 0.3), (tune, time % 0.5 < 0.35), (siren, 1)]
    sounds = [Recording(np.float32(0.3 * np.sin(2 * np.pi * hz.cumsum() / 24000) * on), 24000) for hz, on in tones]
    microphone = Path(__file__).with_name("chromium-beeps.webm")  # as its fake device is recorded by a page
    *refused, word = studio.examine([microphone, *sounds, studio.speak("You.")])
    assert all("no English speech" in report.problem for report in refused) and word.problem is None


def test_a_whisper_is_speech_and_noise_with_words_put_to_it_is_not(studio, clips):
    text, other = clips[1]
    whisper = studio.speak(text, "pl-tts", "bella", style="a whisper")
    heard, mistaken = studio.examine([whisper, whisper], [None, other])
    assert heard.problem is None and "bicycle" in heard.transcript
    assert "does not match its transcript" in mistaken.problem

    time = np.arange(96000) / 24000
    bursts = np.random.default_rng(0).normal(0, 0.1, len(time)) * np.where(time % 0.7 < 0.35, 1, 0.003)
    siren = 0.3 * np.sin(2 * np.pi * (400 + 120 * np.sin(4 * time)).cumsum() / 24000)
    sounds = [Recording(np.float32(sound), 24000) for sound in (bursts, siren)]
    assert all(report.problem for report in studio.examine(sounds, ["Oh!", "Thanks for watching!"]))


def test_long_silences_count_neither_against_a_true_transcript_nor_for_a_false_one(studio, clips):
    speech = studio.speak("Dogs are sitting by the door.", voice="george").audio
    padded = np.pad(speech, 15 * 24000)
    room = np.random.default_rng(0).normal(0, 1e-4, len(padded)).astype(np.float32)
    transcripts = ["Dogs are sitting by the door.", "Dogs are sitting by the door. " + clips[1][0]]
    true, longer = studio.examine([Recording(padded + room, 24000)] * 2, transcripts)
    assert true.problem is None
    assert "does not match its transcript" in longer.problem


def test_speech_that_the_cleaner_takes_for_noise_is_heard_and_cloned_as_recorded(studio, clips, monkeypatch):
    working = Cleaner.clean
    monkeypatch.setattr(Cleaner, "clean", lambda cleaner, audio: working(cleaner, audio)._replace(audio=0 * audio))
    [report] = studio.examine(clips[0][:1], clips[1][:1])
    assert report.problem is None
    assert report.snr_db > 20 and report.speech_seconds > 2
    studio.forget_voices()
    by_default, uncleaned = (studio.adapt([report], steps=0, clean=clean).tensors for clean in (True, False))
    studio.forget_voices()
    assert all(np.array_equal(by_default[name], uncleaned[name]) for name in uncleaned)
