"""What a model is given to say: a chunk of text with its symbols and words."""

from dataclasses import dataclass, field

from studio.text.script import Role

LONGEST_CHUNK = 140  # characters of English
# Seconds of silence after a chunk, beyond what the models leave.
PART_PAUSE = 0.08  # inside a sentence
SENTENCE_PAUSE = 0.2
PARAGRAPH_PAUSE = 0.5


@dataclass(frozen=True)
class Word:
    """A word, or whatever a language times and changes as one. A language may subclass it to add its own reading."""

    text: str  # with the mark that follows it
    start: int  # its tokens, less the space and the mark after it, in `Chunk.tokens`
    stop: int
    semitones: float = field(default=0.0, kw_only=True)
    decibels: float = field(default=0.0, kw_only=True)
    stretch: float = field(default=1.0, kw_only=True)
    given: bool = field(default=False, kw_only=True)  # the author gave its sounds, and `text` does not show them
    silent: bool = field(default=False, kw_only=True)  # it takes its time, but is not heard
    # What was typed for it, with the marks and the space that follow. Of the three words for GPU, the first has it all.
    typed: str = field(default="", kw_only=True)

    @property
    def span(self) -> slice:
        return slice(self.start, self.stop)

    @property
    def changed(self) -> bool:
        return (self.semitones, self.decibels, self.stretch) != (0, 0, 1)


@dataclass(frozen=True)
class Chunk:
    """A sentence or part of one. A final question mark asks for a rising pitch."""

    text: str
    pause: float  # seconds of silence after it
    language: str
    phonemes: str  # one character for each symbol
    tokens: tuple[int, ...]  # the phonemes' ids, between two edges
    words: tuple[Word, ...]
    voice: str | None = None  # the name of its turn in a dialogue, or in an SSML <voice> around it
    notes: tuple[str, ...] = ()  # on how the whole text was read; each of its chunks has them all
    lead: float = 0.0  # seconds of silence before it, for a text that opens with a break
    direction: str | None = None  # of its turn

    @property
    def role(self) -> Role:
        return Role(self.voice, self.direction)

    @property
    def typed(self) -> str:
        return "".join(word.typed for word in self.words).strip()
