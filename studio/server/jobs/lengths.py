"""How many seconds of speech a call makes: foreseen from its text, and then counted in its takes."""

from studio.audio.take import Take
from studio.core.errors import StudioError
from studio.server.jobs.job import Call
from studio.server.visitors.limits import text_of
from studio.systems.arguments import speed_of
from studio.text import Chunk, passages, prepare

_MAX_SYMBOLS_PER_SECOND = 30  # quicker than any voice or style at a speed of 1


def least_seconds(call: Call) -> float:
    """The pauses that the call asks for, and its words at the quickest that they could be said."""
    text = text_of(call.arguments)
    lexicon = call.arguments.get("lexicon")
    phrases = getattr(call.arguments.get("text"), "phrases", None)  # the text may be a prosody plan
    try:
        if phrases:
            seconds = sum(_least_for_chunk(phrase.chunk) for phrase in phrases)
        elif call.outside_systems:  # which may read the words in any way
            seconds = sum(passage.lead + passage.pause for passage in passages(text, lexicon, call.cast))
        else:
            seconds = sum(map(_least_for_chunk, prepare(text, lexicon=lexicon, cast=call.cast)))
        return seconds / _speed(call)
    except StudioError:
        return 0.0  # the call has no text, or a fault that the engine will name


def made_seconds(call: Call, take: Take) -> float:
    """Of a recording, which has a limit of its own, only the new words count."""
    if "clip" in call.arguments:
        return sum(end - start for start, end in take.spans)
    return take.seconds


def _least_for_chunk(chunk: Chunk) -> float:
    symbols = sum((word.stop - word.start) * word.stretch for word in chunk.words)
    return chunk.lead + symbols / _MAX_SYMBOLS_PER_SECOND + chunk.pause


def _speed(call: Call) -> float:
    """A system's entry may fix its speed."""
    asked = speed_of(call.arguments.get("speed", 1.0))
    return max((system.settings.speed or asked for system in call.named_systems), default=asked)
