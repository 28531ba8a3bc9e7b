"""Checking the clips that a voice is to be cloned from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from studio.audio import FRAME_RATE, Samples
from studio.audio.clips import Clip, clip_name, open_clip
from studio.audio.files import Recording
from studio.audio.level import at_speech_level, frame_db, quiet_stretches
from studio.audio.pitch import track_pitch
from studio.audio.quality import bandwidth_hz, clipped_share, pause_depth_db
from studio.audio.voice import MAX_CLIPS, MAX_SECONDS
from studio.core.errors import StudioError
from studio.core.progress import OnProgress, Progress
from studio.engine.clip_utterances import ClipUtterance, find_utterances
from studio.models.loader import ModelLoader
from studio.models.samples import aligner_of, clean
from studio.models.speakers import find_speakers
from studio.models.utterances import misfit, pause_scores, with_known_pauses
from studio.models.whisper import Whisper
from studio.text import normalize

_LEAST_VOICED = 15  # frames in all
_VOWEL = 10  # voiced frames in a row
_WAVER = 0.001  # in log f0 between frames: voices move by six times this, and notes do not move
_FEWEST_LETTERS = 2.5  # for each voiced second; speech has about twenty
_STEADY_TONE = 0.015  # in log f0: a quarter of a semitone
_WORST_MISFIT = 1.9  # for each step of speech: true transcripts of noisy clips reach 1, and others start near 2.7
_LONGEST_PALINDROME = 5  # letters: a word like "mum" fits as well backwards
_LIKELY_MISFIT = 0.7  # as a share of the misfit by chance, which is what words have on a siren
_SURE_MISFIT = 0.45  # likewise: whispers stay under 0.3
_SURE_LEAD = 60.0  # of the misfit over chance: two whispered words have 145, and one word on noise reaches 30
_STEADY_DB = 10.0  # sound whose level varies by less has no syllables
_BEST_SNR_DB = 40.0


@dataclass(frozen=True, eq=False)
class ClipReport:
    name: str
    problem: str | None = None  # None if the clip can be used
    transcript: str = ""
    speech_seconds: float = 0.0
    snr_db: float = 0.0
    clipped_share: float = 0.0
    bandwidth_hz: float = 0.0
    recording: Recording | None = None
    cleaned: Samples | None = field(default=None, repr=False)  # at the models' rate and level
    aligned: Samples | None = field(default=None, repr=False)  # where the words were found: cleaned, or as recorded
    utterances: tuple[ClipUtterance, ...] = field(default=(), repr=False)  # none if it has a problem


def levelled(recording: Recording) -> Samples:
    """At the models' rate and level, with no offset."""
    return at_speech_level(recording.at() - recording.audio.mean())


def _speech_frames(audio: Samples) -> NDArray[np.bool_]:
    speech = frame_db(audio) > -60
    for start, end in quiet_stretches(audio, 25):
        speech[start:end] = False
    return speech


def _holds_a_voice(report: ClipReport, log_f0: Samples, voiced: np.ndarray) -> bool:
    """Whether its pitch is a voice's. That of noise, a hum, beeps or a scrap lost in noise is not."""
    if voiced.sum() < _LEAST_VOICED or report.snr_db < (-9 if report.speech_seconds > 1.5 else 0):
        return False
    runs = np.diff(np.flatnonzero(np.diff(voiced, prepend=False, append=False)))[::2]
    return bool(
        runs.max() >= _VOWEL
        and np.ptp(np.percentile(log_f0[voiced], [20, 80])) > _STEADY_TONE
        and np.median(np.abs(np.diff(log_f0))[voiced[1:] & voiced[:-1]]) > _WAVER
    )


def _says(loader: ModelLoader, audio: Samples, spoken: str, surely: bool = False) -> bool:
    """Whether the normalised words fit the sound."""
    speech = _speech_frames(audio)
    scores = with_known_pauses(pause_scores(aligner_of(loader), at_speech_level(audio)), speech)
    found = misfit(scores, spoken)
    if found > _WORST_MISFIT * speech.sum() / 2:
        return False
    by_chance = misfit(scores, spoken, backwards=True)
    if surely:
        return found < _SURE_MISFIT * by_chance and by_chance - found > _SURE_LEAD
    return len(spoken) <= _LONGEST_PALINDROME or found < _LIKELY_MISFIT * by_chance


def examine_clip(loader: ModelLoader, recording: Recording, name: str, transcript: str | None) -> ClipReport:
    """Whisper makes up words for anything, so a clip needs either a voice's pitch or words that surely fit."""
    audio = levelled(recording)
    cleaned = clean(loader, audio).audio
    audio_as_long = audio[: len(cleaned)]
    speech = _speech_frames(cleaned)
    noise = np.mean(np.square(audio_as_long - cleaned))
    snr_db = 10 * np.log10((np.mean(np.square(cleaned)) + 1e-9) / (noise + 1e-9))
    report = ClipReport(
        name,
        transcript=transcript or "",
        speech_seconds=int(speech.sum()) / FRAME_RATE,
        snr_db=float(np.clip(snr_db, -20, _BEST_SNR_DB)),
        clipped_share=clipped_share(recording.audio),
        bandwidth_hz=bandwidth_hz(recording.audio, recording.sample_rate),
        recording=recording,
        cleaned=cleaned,
    )
    log_f0, voiced = track_pitch(cleaned)
    voiced &= speech
    has_voice = _holds_a_voice(report, log_f0, voiced)
    no_speech = replace(
        report,
        problem=f"{name} holds noise but no English speech that can be made out. Use another clip.",
        speech_seconds=report.speech_seconds if has_voice else 0.0,
    )
    if not has_voice and pause_depth_db(audio) < _STEADY_DB:
        return no_speech
    written = transcript or loader.get(Whisper).transcribe(audio)
    try:
        spoken = " ".join(normalize(written).split())
    except StudioError as error:
        return (
            replace(report, problem=f"{name} has a transcript that cannot be read. {error}")
            if transcript
            else no_speech
        )
    # One short word fits almost anything, and Whisper's "you" for a siren is such a word.
    if len(spoken) >= _FEWEST_LETTERS * voiced.sum() / FRAME_RATE:
        if has_voice and _says(loader, cleaned, spoken):
            utterances = find_utterances(loader, audio, cleaned, written)
            return replace(report, transcript=written, aligned=cleaned, utterances=utterances)
        # A whisper has no pitch, and the cleaner can take a shout for noise. So they are heard as they were recorded.
        if _says(loader, audio_as_long, spoken, surely=True):
            return replace(
                report,
                transcript=written,
                speech_seconds=int(_speech_frames(audio).sum()) / FRAME_RATE,
                snr_db=min(pause_depth_db(audio), _BEST_SNR_DB),
                aligned=audio_as_long,
                utterances=find_utterances(loader, audio, audio_as_long, written),
            )
    if transcript and (has_voice or not examine_clip(loader, recording, name, None).problem):
        mend = f"{name} does not match its transcript. Correct the transcript, or leave it empty."
        return replace(report, problem=mend)
    return replace(no_speech, transcript=written) if has_voice else no_speech


def examine(
    loader: ModelLoader,
    clips: Sequence[Clip | ClipReport],
    transcripts: Sequence[str | None] | None,
    names: Sequence[str] | None,
    progress: OnProgress,
) -> list[ClipReport]:
    """A report for each clip, in order. A clip's problem never touches the others."""
    if not 0 < len(clips) <= MAX_CLIPS:
        raise StudioError(f"A voice is cloned from 1 to {MAX_CLIPS} clips, not {len(clips)}. Add or remove some.")
    for given in (transcripts, names):
        if given is not None and (len(given) != len(clips) or not all(isinstance(x, str | None) for x in given)):
            raise StudioError(f"There are {len(clips)} clips, so give that many transcripts, as text or None.")
    reports = []
    seconds = 0.0
    for index, clip in enumerate(clips):
        transcript = ((transcripts[index] if transcripts else None) or "").strip() or None
        name = names[index] if names else getattr(clip, "name", None) or clip_name(clip, f"Clip {index + 1}")
        progress(Progress(index / len(clips), f"Listening to {name}"))
        try:
            if isinstance(clip, ClipReport) and (transcript in (None, clip.transcript) or not clip.recording):
                report = clip
            else:
                recording = open_clip(clip.recording if isinstance(clip, ClipReport) else clip, name)  # type: ignore[arg-type]
                report = ClipReport(name, recording=recording)
            if report.recording and not report.problem and seconds + report.recording.seconds > MAX_SECONDS:
                raise StudioError(f"{name} takes the clips past {MAX_SECONDS // 60} minutes in all. Remove some.")
        except StudioError as error:
            report = ClipReport(name, str(error))
        if report is not clip and report.recording:
            report = examine_clip(loader, report.recording, name, transcript)
        seconds += report.recording.seconds if report.recording and not report.problem else 0
        reports.append(report)
    return with_speakers(reports)


def utterances_of(reports: Sequence[ClipReport]) -> list[ClipUtterance]:
    return [utterance for report in reports for utterance in report.utterances]


def with_speakers(reports: Sequence[ClipReport]) -> list[ClipReport]:
    """The reports with their utterances numbered, and each given to a speaker. It runs no model."""
    utterances = utterances_of(reports)
    if not utterances:
        return list(reports)
    speakers = find_speakers(
        embeddings=np.stack([utterance.embedding for utterance in utterances]),
        seconds=np.array([utterance.seconds for utterance in utterances]),
        clips=np.repeat(np.arange(len(reports)), [len(report.utterances) for report in reports]),
    )
    marked = (
        replace(utterance, number=index + 1, speaker=int(speakers[index])) for index, utterance in enumerate(utterances)
    )
    return [replace(report, utterances=tuple(islice(marked, len(report.utterances)))) for report in reports]
