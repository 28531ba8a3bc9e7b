"""Capitals: acronyms, initialisms, single letters and shouting."""

import re

from studio.text.english.wordlists import INITIALISMS, LETTER_NAMES, SHORT_WORDS, VOWELLESS
from studio.text.rules import Match, Rule, after, before, table

_RESPELLED = table("""ok=okay, asap=eigh ess eigh pee, ieee=eye triple ee, naacp=en double eigh see pee, jpeg=jay peg,
    jpg=jay peg, mpeg=em peg, json=jason, ascii=askee, ios=eye oh ess, wifi=why fie, oled=oh led, nth=enth,
    phd=pee aitch dee, nvidia=en vidia, gui=gooey, gmail=jee mail, covid=covid, ctrl=control, cmd=command""")
_WORD = r"[A-Za-z]++(?:'[A-Za-z]++)*+"
# The consonants that may open and close an English word, and a word that can be said.
_ONSET = r"(?:[^aeiou]|[bcfgps]l|[bcdfgptw]r|[cprstw]h|s[ckmnpqtw]|s[cpt]r|[st]hr|sch|chr|spl|[dt]w|[gk]n|ps)?"
_CODA = r"(?:[lmnrw]?(?:[^aeiou]|[cgpst]h|ck|[cfpsx]t|s[kmp]|ght|tch|ff|ss|zz|tt|gn|bt|gg|dd|[fpx]th)?s?)"
_SYLLABLES = rf"{_ONSET}[aeiouy]{{1,3}}(?:[^aeiouy]{{1,3}}[aeiouy]{{1,3}})*{_CODA}"
# What follows a WHO that asks a question, and what comes before an A that is a label.
_QUESTION = r"(?:'[Ss])?[?!]|(?:'[Ss]| (?:is|was|are|did|does|do|can|would|said|told|cares|the))\b[^.]*\?"
_LABEL = r"(?i)\b(?:an|plan|vitamin|grade|type|class|option|exhibit|section|appendix|letter|group|series|point) $"


def spell(letters: str) -> str:
    return " ".join(LETTER_NAMES[letter] for letter in letters.upper())


def _sayable(word: str) -> bool:
    return bool(re.search("(?i)[aeiouy]", word) or re.fullmatch(VOWELLESS, word.lower()))


def _is_word(capitals: str) -> bool:
    word = capitals.lower()
    if word in INITIALISMS or not _sayable(word):
        return False
    if len(word) <= 3:
        return word in SHORT_WORDS
    return len(word) > 5 or bool(re.fullmatch(f"{_SYLLABLES}|{VOWELLESS}", word))


def _unshout(run: Match) -> str:
    """Lower a stretch of capitals that reads as prose, and leave a string of acronyms such as US GDP."""
    words = [word for word in re.findall(_WORD, run[0]) if word not in ("US", "IT", "AM")]
    prose_words = sum(map(_is_prose, words))
    if re.search(r"\b(?:IT (?:IS|WAS)|(?:IS|DO|OF|TO) (?:IT|US)$|I AM)\b", run[0]):
        prose_words += 1
    among_lower_case = re.search("[a-z]", before(run) + after(run))
    is_list = among_lower_case and not re.search("[A-Z] [A-Z]", run[0])
    needed = 2 if among_lower_case else 1
    if is_list or prose_words < needed or 3 * prose_words < len(words):
        return run[0]
    return re.sub(rf"(?<![\w&°]){_WORD}(?![\d&])", _lower, run[0])


def _is_prose(capitals: str) -> bool:
    is_contraction = "'" in capitals[:-2]
    return capitals == "I" or is_contraction or _is_word(capitals.partition("'")[0])


def _lower(found: Match) -> str:
    word = found[0].lower()
    left = before(found)
    if word == "a":
        return "A" if after(found).startswith(".") else word
    if len(word) == 1 or word in INITIALISMS or word in ("id", "ny", "un") or not _sayable(word):
        return found[0]
    if word == "us" and re.search(r"(?:^|\bTHE |[.?!] )$", left):
        return found[0]
    if len(word) <= 3 and word not in SHORT_WORDS and re.search(r"\d $", left):  # a unit or a currency
        return found[0]
    return word.capitalize() if word.startswith("i'") else word


def _letter(letter: str, left: str, right: str) -> str:
    """A letter that stands alone is named, unless it is the word I, O or a."""
    if letter in "IO" or (letter == "o" and right.startswith("'")):
        return letter
    if letter == "i":
        return "I"
    if letter in "aA" and _is_article(letter, left, right):
        return letter
    return spell(letter)


def _is_article(letter: str, left: str, right: str) -> bool:
    if right.startswith(".."):  # the speaker breaks off
        return True
    if re.match(r"[,.;:?!)]|$| +(?:and|or|is|was|equals|plus|minus|times|squared)\b", right):
        return False
    return letter == "a" or not (re.search(_LABEL, left) or re.match("-| to ", right))


def _is_word_here(capitals: str, left: str, right: str) -> bool:
    """US, IT, WHO and AM are words or initialisms, according to their neighbours."""
    if capitals == "US":
        is_object = re.search(r"(?i)\b(?:let|of|help|join|tell|give|about|contact) $", left)
        return bool(is_object) and not re.match(r" (?:[A-Z]|[a-z]{5})", right)
    if capitals == "IT":
        return bool(re.match(r" (?:is|was)\b|!", right) or re.search(r"(?i)\b(?:is|was|do|did|get|got) $", left))
    if capitals == "WHO":
        asks = re.match(_QUESTION, right) or re.search(r"(?i)\b(?:guess|matter|care|know) $", left)
        return bool(asks) and left[-4:].lower() != "the "
    if capitals == "AM":
        return not re.match(r" (?:radio|station|band|and FM|or [FP]M)|/[FP]M", right)
    return _is_word(capitals)


def _piece(piece: str, left: str, right: str) -> str:
    lower = piece.lower()
    if lower in _RESPELLED:
        return _RESPELLED[lower]
    if len(piece) == 1:
        return _letter(piece, left, right)
    if piece.isupper():
        return lower if _is_word_here(piece, left, right) else spell(piece)
    if piece[-1] == "s" and (piece[:-1].isupper() or lower[:-1] in _RESPELLED) and len(piece) > 2:  # GPUs
        stem = _piece(piece[:-1], left, right)
        return stem + ("es" if stem.endswith(("s", "x", "ch")) else "s")
    if (piece.islower() and lower in INITIALISMS) or not _sayable(piece):
        return spell(piece)
    return piece


def _split_by_case(word: str) -> list[str]:
    """The pieces of a word such as PyTorch. McCoy and WiFi stay whole."""
    is_respelled = word.lower() in _RESPELLED or word.lower().removesuffix("s") in _RESPELLED
    if is_respelled or re.match("Ma?c[A-Z][a-z]", word):
        return [word]
    return re.findall(r"[A-Z]{2,}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", word)


def _word(found: Match) -> str:
    stem, apostrophe, ending = found[0].partition("'")
    left = before(found)
    right = after(found)
    if apostrophe and len(stem) == 1 and ending.lower() != "s":  # I'll, o'clock, D'Arcy
        return stem + apostrophe + (ending.lower() if ending.isupper() else ending)
    if apostrophe and stem.isupper() and (ending.lower() != "s" or stem == "IT") and stem != "OK":
        return found[0].lower()  # DON'T
    pieces = _split_by_case(stem)
    if len(pieces) > 1 or (apostrophe and len(stem) == 1):
        said = [spell(piece) if len(piece) == 1 else _piece(piece, "", "") for piece in pieces]
    else:
        said = [_piece(stem, left, apostrophe + ending + right if stem == "WHO" else right)]
    return " ".join(said) + apostrophe + ending.lower()


SHOUTING_RULES: list[Rule] = [(r"(?<![\w'])[A-Z][A-Z']*+(?![a-z])(?:[^A-Za-z]++[A-Z][A-Z']*+(?![a-z]))++", _unshout)]
RULES: list[Rule] = [(_WORD, _word)]
