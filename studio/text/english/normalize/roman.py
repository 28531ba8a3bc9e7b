"""Roman numerals: Henry the Eighth, but Chapter eight."""

import re
from itertools import pairwise

from studio.text.english.normalize.letters import spell
from studio.text.english.normalize.numbers import cardinal, in_pairs, ordinal
from studio.text.english.pronounce.dictionary import is_listed
from studio.text.english.wordlists import CLASS_OF, SENTENCE_OPENERS
from studio.text.rules import Match, Rule, after, before, in_sentence, word_set

_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
NUMERAL = r"(?=[IVXLCDM])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})"
_RULERS = word_set("""abdullah adrian afonso ahmed albert alexander alexios alfonso amadeus andrew antiochus baldwin
    basil benedict boniface boris carl carlos casimir catherine charles christian clement conrad constantine cleopatra
    cyrus darius david donald duncan edmund edward elizabeth emmanuel eric faisal felipe ferdinand francis franz
    frederick frederik friedrich george gregory gustav gustaf harald harold hassan henri henry hussein innocent isabella
    ivan james joan john joseph juan julius justinian karl leo leopold louis ludwig malcolm manuel margaret martin mary
    maximilian michael mohammed muhammad murad napoleon nicholas olaf olav oscar otto paul pedro peter philip philippe
    pius ptolemy rainier rama ramesses ramses richard robert roger rudolf sam sancho selim stephen suleiman theodosius
    thomas umberto urban victor vlad vladimir wilhelm willem william xerxes""")
_SERIES = r"(?:Wars|Rocky|Fantasy|Auto|Trek|craft|Craft|Station|Diablo|Fighter|Creed|Scrolls|Souls|Mark|Mk|Council) $"
_REIGN = r"(?i)\b(?:reign|ruled|throne|crowned|dynasty|succeeded|abdicated|pharaoh|king|queen|emperor|son of|tomb)"
_LABELS = word_set("""act annex appendix article book bowl canto category chapter class episode figure grade level
    part phase psalm scene schedule section stage table tier title type vol volume war""")
_PAGES = word_set("page pages p pp item step clause paragraph point note plate")
_ALSO_WORDS = word_set("CC CD CI CLI CV DC DI DIV DIX LI LIV MC MD MI MIX MM XL")
# Few names have reached a tenth ruler. After any other, X is the letter.
_TENTHS = word_set("""alfonso antiochus benedict boniface charles christian clement constantine eric gregory gustav
    innocent karl leo louis ludwig pius ptolemy rama ramesses ramses""")
_RECEIVES = r"(?i)\b(?:g[ia]ves?|giving|pays?|paid|paying|owe[sd]?|sen[dt]s?|len[dt]s?|offer(?:s|ed)?) \w+ $"
_INTRAVENOUS = r"(?i) (?:drips?|fluids?|lines?|bags?|antibiotics?|drugs?|infusions?|injections?|therapy|doses?)\b"
_ROYAL = r"(?i)\b(?:king|queen|pope|emperor|empress|tsar|czar|kaiser|sultan|pharaoh) (?:\w+ ){1,2}$"


def value(numeral: str) -> int:
    worth = [_VALUES[letter] for letter in numeral.upper()]
    return sum(-this if this < following else this for this, following in pairwise([*worth, 0]))


def _is_letters(numeral: str, word: str, left: str, right: str) -> bool:
    """Whether it belongs to the noun after it, as in "Give Mary IV fluids", or is the X of Malcolm X."""
    if word.lower() in _LABELS or re.search(_ROYAL, left):
        return False
    if numeral == "IV" and re.match(_INTRAVENOUS, right):
        return True
    noun = re.match(r" ([a-z]+)", right)
    if numeral in ("V", "X") and noun and noun[1] not in CLASS_OF and re.search(_RECEIVES, left):
        return True
    return numeral == "X" and word.lower() in _RULERS - _TENTHS


def _lower_case(found: Match) -> str:
    if found[0] == "iv" and not _iv_is_numeral(before(found), after(found)):
        return spell("iv")
    return cardinal(value(found[0]))


def _iv_is_numeral(left: str, right: str) -> bool:
    """It more often means intravenous, so it needs a label, a list or other numerals beside it."""
    is_labelled = _last_word(left).lower() in _LABELS | _RULERS | _PAGES and not re.match(_INTRAVENOUS, right)
    opens_item = re.search(r"(?:^|[.:;] )$", left) and right.startswith((".", ":"))
    has_neighbours = re.search(r"\b(?:iii?|vi{0,2}|ix)\b", f"{left} {right}")
    return bool(is_labelled or opens_item or right.startswith(")") or has_neighbours)


def _last_word(left: str) -> str:
    found = re.search(r"([A-Za-z]+)\.? $", left)
    return found[1] if found else ""


def _is_pronoun(word: str, left: str, right: str) -> bool:
    """Whether the I after `word` is the pronoun, as it nearly always is."""
    if left.lower().endswith("world war "):
        return False
    if not word.istitle():
        return True
    ends_name = re.match(r"[.,;:?!)]|$|'s| (?:of|and|is|to|in)\b", right)
    verbs = "was|died|ruled|reigned" if re.search(_ROYAL, left) else "ruled|reigned|was crowned"
    reigns = word.lower() not in CLASS_OF and re.match(rf" (?:{verbs})\b", right)
    return not (ends_name or reigns)


def _is_regnal(found: Match, word: str) -> bool:
    """Whether the numeral after `word` numbers a ruler or an heir."""
    numeral = found[0]
    left = before(found)
    right = after(found)
    surname = re.match(r"\. ([A-Z][a-z]*)", right)
    is_initial = len(numeral) == 1 and surname and surname[1].lower() not in SENTENCE_OPENERS
    if is_initial or re.search(_SERIES, left):
        return False
    is_ruler = word[:1].isupper() and (word.lower() in _RULERS or re.search(_ROYAL, left))
    is_heir = numeral in ("II", "III", "IV") and re.search(r"\b[A-Z](?:[a-z]+|\.) [A-Z][a-z]+,? $", left)
    if is_ruler or is_heir:
        return True
    is_name = word.istitle() and len(word) > 3 and word.lower() not in CLASS_OF
    if not is_name or (numeral == "I" and not right.startswith((" of", " ru", " re"))):
        return False
    if re.search(_REIGN, "".join(in_sentence(found))) or re.match(" of [A-Z][a-z]", right):
        return True
    return len(numeral) > 1 and not is_listed(word)


def _upper_case(found: Match) -> str:
    numeral = found[0]
    if not numeral:  # every part of the pattern is optional
        return numeral
    left = before(found)
    right = after(found)
    word = _last_word(left)
    if (numeral == "I" and _is_pronoun(word, left, right)) or _is_letters(numeral, word, left, right):
        return numeral
    is_small = set(numeral) <= set("IVX")
    if word.lower() in _LABELS:
        is_unmistakable = len(numeral) > 1 and (word[0].isupper() or numeral not in _ALSO_WORDS)
        if is_small or is_unmistakable:
            return cardinal(value(numeral))
    if is_small and _is_regnal(found, word):
        return "the " + ordinal(value(numeral))
    if len(numeral) == 1 or numeral in ("XX", "XXX") or (numeral in ("IV", "VI", "XI") and not word.istitle()):
        return numeral
    if not is_small:
        return in_pairs(value(numeral)) if len(numeral) > 3 else numeral  # a year
    if right.lower().startswith(" century"):
        return ordinal(value(numeral))
    return cardinal(value(numeral))


RULES: list[Rule] = [
    (r"\bWW(I{1,2}|[12])\b", lambda found: "World War " + ("one" if found[1] in ("I", "1") else "two")),
    (rf"(?<![\w'.&-]){NUMERAL}(?![\w&]|-[A-Za-z]|\.[A-Z])", _upper_case),
    (r"(?<![\w'])(?:iii?|iv|viii?|ix|xiii?|xiv|xvi{0,3}|xix)\b|(?<=\()i(?=\))", _lower_case),
]
