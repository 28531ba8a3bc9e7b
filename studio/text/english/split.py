"""Cut spoken text into sentences, and long sentences into balanced parts at places where one would breathe."""

import math
import re
from collections.abc import Iterator

from studio.text.english.normalize.characters import LONGEST_WORD
from studio.text.rules import word_set

SHORTEST_PART = 25
IMBALANCE = 60  # a cut this many characters off the even split is as bad as one at an arbitrary space
_MARK_COSTS = {";": -0.2, ":": -0.2, ",": 0.0}

_QUESTION_WORDS = word_set("what who whom whose which when where why how whatever whoever wherever whence whither")
_AUXILIARIES = word_set("""am is are was were do does did have has had can could will would shall should may might must
    isn aren wasn weren don doesn didn haven hasn hadn couldn won wouldn shouldn mustn ain""")
_SUBJECTS = word_set("i you he she it we they there")
_TAGS = word_set("right okay ok eh huh no yes correct really")
_OPENERS = word_set("and but so or well oh then now just yet okay ok hey exactly")
_CONJUNCTIONS = word_set("""and but or nor so yet because although though while whereas unless until if when whenever
    where which who whom whose that since before after as""")
_PREPOSITIONS = word_set("""in on at by for with without from to into onto over under about through between among
    against during across along around behind beyond despite toward towards upon within like than""")
_DETERMINERS = word_set("a an the of my your his her its our their this these those every very not")
_NUMBER = re.compile(
    r"hundred|thousand|\w+illion|point|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|"
    r"(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:-\w+)?"
)


def sentences(spoken: str, longest: int) -> Iterator[list[str]]:
    """Each sentence as its parts. A question mark makes the pitch rise, so a question that falls loses its own."""
    for sentence in re.split(r"(?<=[.?!]) ", spoken):
        if sentence.endswith("?") and not _rises(sentence):
            sentence = sentence[:-1] + "."
        yield list(_parts(sentence, longest))


def _parts(sentence: str, longest: int) -> Iterator[str]:
    start = 0
    while (left := len(sentence) - start) > longest:
        cut = _best_cut(sentence[start : start + 2 * longest], left, longest)
        yield sentence[start : start + cut].rstrip(",;:") + ","
        start += cut + 1
    yield sentence[start:]


def _best_cut(ahead: str, left: int, longest: int) -> int:
    """Where the next part ends, with `left` characters to go. No word is so long that there is no space in range."""
    even = left / math.ceil(left / longest)
    costs = {}
    shortest = min(SHORTEST_PART, (longest - LONGEST_WORD) // 2 - 2)
    for pair in re.finditer(r"(\S+)(?= (\S+))", ahead):
        if shortest <= pair.end() < min(longest, left - shortest):
            cost = _MARK_COSTS.get(pair[1][-1], _break_cost(pair[1], pair[2]))
            costs[pair.end()] = cost + abs(pair.end() - even) / IMBALANCE
    return min(costs, key=costs.__getitem__)


def _rises(question: str) -> bool:
    """Yes-no, tag and echo questions rise; those that open with a question word fall."""
    clauses = [re.findall("[a-z]+", clause) for clause in re.split("[,;:]", question.lower())]
    last = clauses[-1]
    if last == ["what"] or (len(clauses) > 1 and len(last) == 1 and last[0] in _TAGS):
        return True
    if len(last) > 1 and last[0] in _AUXILIARIES and not _SUBJECTS.isdisjoint(last[1:3]):
        return True
    # The last clause that opens like a question decides: "When you left, was the door shut?"
    for clause in reversed(clauses):
        first, second, *_ = [word for word in clause if word not in _OPENERS] + ["", ""]
        if first in _AUXILIARIES:
            return True
        if first in _QUESTION_WORDS or (first in _PREPOSITIONS | {"of", "since"} and second in _QUESTION_WORDS):
            opens_sentence = clause is clauses[0]
            relative = second in _SUBJECTS or first in ("who", "which", "whom", "whose")
            if opens_sentence or not relative or _AUXILIARIES.isdisjoint(clauses[0][:1]):
                return False
    return True


def _break_cost(before: str, after: str) -> float:
    """How bad it is to take a breath between two words with no mark between them."""
    before = before.lower()
    after = after.lower()
    if before in _DETERMINERS or before in _PREPOSITIONS or before in _CONJUNCTIONS:
        return 1.6
    if _NUMBER.fullmatch(before) and after not in _CONJUNCTIONS:  # inside an amount, or between it and its unit
        return 1.6
    if after in _CONJUNCTIONS:
        return 0.45
    if after in _PREPOSITIONS:
        return 0.7
    return 1.1
