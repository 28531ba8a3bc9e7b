"""Which of a corpus's speakers become a model's built-in voices."""

from collections import Counter
from collections.abc import Mapping, Sequence

from studio.core.checkpoint import BuiltInVoice
from studio.core.errors import StudioError
from studio.systems.peers import ENGLISH_READERS, kokoro_voice
from studio.training.corpora.store import Row

MOST_VOICES = 8  # unless more are asked for


def choose_voices(
    rows: Sequence[Row], genders: Mapping[str, str], asked: Sequence[str] = ()
) -> tuple[BuiltInVoice, ...]:
    """The speakers that are asked for; or else Kokoro's own voices; or else those who speak the most."""
    frames: Counter[str] = Counter()
    kokoro_voices = {}
    for row in rows:
        frames[row.speaker] += sum(row.durations)
        if row.synthetic and (voice := kokoro_voice(row.speaker)):
            kokoro_voices[row.speaker] = voice
    largest = [speaker for speaker, _ in frames.most_common()]
    if missing := [speaker for speaker in asked if speaker not in frames]:
        raise StudioError(f"The corpus has no speaker {missing[0]!r}. Its largest are: {', '.join(largest[:12])}.")
    from_kokoro = [speaker for speaker in [*ENGLISH_READERS, *largest] if speaker in kokoro_voices]
    voices = []
    for speaker in dict.fromkeys(asked or from_kokoro or largest[:MOST_VOICES]):
        name = " ".join(speaker.lower().split())
        voices.append(kokoro_voices.get(speaker) or BuiltInVoice(name, genders[speaker], speaker))
    if len({voice.name for voice in voices}) < len(voices):
        raise StudioError("Two speakers would give voices of one name. Rename one, or choose with --voices.")
    return tuple(voices)


def nearest_voice(voice: BuiltInVoice, known: Sequence[BuiltInVoice]) -> int:
    """Whose weights a voice starts from: its own, or else those of the first voice of its gender."""
    likeness = [(other.speaker == voice.speaker, other.gender == voice.gender) for other in known]
    return likeness.index(max(likeness))
