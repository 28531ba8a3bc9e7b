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
    """Of the numerals in lower case, iv is more often the drip. It needs a label, a list or others of its kind."""
    left = before(found)
    right = after(found)
    if found[0] == "iv":
        label = re.search(r"([A-Za-z]+)\.? $", left)
        is_labelled = label and label[1].lower() in _LABELS | _RULERS | _PAGES and not re.match(_INTRAVENOUS, right)
        is_item = right.startswith(")") or (re.search(r"(?:^|[.:;] )$", left) and right.startswith((".", ":")))
        if not (is_labelled or is_item or re.search(r"\b(?:iii?|vi{0,2}|ix)\b", f"{left} {right}")):
            return spell("iv")
    return cardinal(value(found[0]))


def _read(found: Match) -> str:
    numeral = found[0]
    left = before(found)
    right = after(found)
    if not numeral:
        return numeral
    name = re.search(r"([A-Za-z]+)\.? $", left)
    word = name[1] if name else ""
    small = not numeral.strip("IVX")
    if numeral == "I":  # nearly always the pronoun
        closes = re.match(r"[.,;:?!)]|$|'s| (?:of|and|is|to|in)\b", right) and word.istitle()
        verbs = "was|died|ruled|reigned" if re.search(_ROYAL, left) else "ruled|reigned|was crowned"
        reigns = word.istitle() and word.lower() not in CLASS_OF and re.match(rf" (?:{verbs})\b", right)
        if not (closes or reigns or left.lower().endswith("world war ")):
            return numeral
    if _is_letters(numeral, word, left, right):
        return numeral
    if word.lower() in _LABELS and (small or (len(numeral) > 1 and (word[0].isupper() or numeral not in _ALSO_WORDS))):
        return cardinal(value(numeral))
    surname = re.match(r"\. ([A-Z][a-z]*)", right)
    is_initial = len(numeral) == 1 and surname and surname[1].lower() not in SENTENCE_OPENERS
    is_ruler = word[:1].isupper() and (word.lower() in _RULERS or re.search(_ROYAL, left))
    is_name = word.istitle() and len(word) > 3 and word.lower() not in CLASS_OF
    if is_name and (numeral != "I" or right[:3] in (" of", " ru", " re")):
        reigns = re.search(_REIGN, "".join(in_sentence(found))) or re.match(" of [A-Z][a-z]", right)
        is_ruler = is_ruler or reigns or (len(numeral) > 1 and not is_listed(word))
    is_heir = numeral in ("II", "III", "IV") and re.search(r"\b[A-Z](?:[a-z]+|\.) [A-Z][a-z]+,? $", left)
    if small and not is_initial and (is_ruler or is_heir) and not re.search(_SERIES, left):
        return "the " + ordinal(value(numeral))
    if len(numeral) == 1 or numeral in ("XX", "XXX") or (numeral in ("IV", "VI", "XI") and not word.istitle()):
        return numeral
    if small:
        return (ordinal if right.lower().startswith(" century") else cardinal)(value(numeral))
    return in_pairs(value(numeral)) if len(numeral) > 3 else numeral


RULES: list[Rule] = [
    (r"\bWW(I{1,2}|[12])\b", lambda found: "World War " + ("one" if found[1] in ("I", "1") else "two")),
    (rf"(?<![\w'.&-]){NUMERAL}(?![\w&]|-[A-Za-z]|\.[A-Z])", _read),
    (r"(?<![\w'])(?:iii?|iv|viii?|ix|xiii?|xiv|xvi{0,3}|xix)\b|(?<=\()i(?=\))", _lower_case),
]
