"""What the words around a homograph say about it: features for the classifier, grammar, and set phrases."""

import re

from studio.text.english.wordlists import CLASS_OF
from studio.text.rules import word_set

_PAST = word_set("was were had did said went took made came told wrote gave found got saw ago yesterday last")
_PRESENT = word_set("am is are do does 'm 're will can every often usually always")
_DATES = word_set("yesterday ago last")
_BEFORE_ADJECTIVES = word_set("am 'm 're feel feels felt seem seems seemed very quite")
_SELDOM_NAMES = word_set("reading job mobile")
_IRREGULAR = {"can't": "can", "won't": "will", "shan't": "shall", "let's": "let"}
_TOKEN = re.compile(r"(?i)(?:can|won|shan)'t|let's|[a-z]+?(?=n't)|n't|'?[a-z]+|[^ ']")

_COUNTS = r"last|first|final|one|two|three|four|five|six|seven|eight|nine|ten|twelve|\w+teen|\w+ty|half"

# A set phrase nearly always keeps one sense (Yarowsky, 1993), even where grammar cannot tell the senses apart. The
# classifier cannot learn these phrases, since Wikipedia has few of them: it never calls a quarrel a row.
# By sense, they are patterns of lower-case tokens with spaces between. _ is the homograph.
_PHRASES = {
    "bass_corp": [
        "(sea|striped|largemouth|smallmouth|grilled|fried|baked) _",
        "_ (fishing|fillets?|anglers?|fisherm[ae]n)",
    ],
    "bow_nou-knot": ["_ (- )?(ties?|strings?|and arrows?)"],
    "bow_nou-ship": [
        "(take|takes|took|taken|taking) (a|another) _(?! (and (an |some )?arrows?|from|off|out of))",
        "(deep|low|slight|polite|graceful|formal|solemn|final|last|port|starboard) _",
        r"_ (to stern|and stern|of the (\w+ )?(ship|boat|vessel|canoe|yacht|head))",
    ],
    "minute_adj": [
        r"_ (amounts?|quantit(y|ies)|traces?|fractions?|doses?|details?|differences?|variations?)",
        r"_ (particles?|specks?|droplets?|fragments?|crystals?|organisms?|creatures?|cracks?|holes?)",
        "(so|too|how|extremely|incredibly|most) _",
    ],
    "row_2": [
        r"(had|having) (an?|another) (\w+ )?_ ([.,!?]|about|over|again|last|yesterday|with (my|your|his|her|our))",
        "(blazing|furious|bitter|heated|almighty|flaming|terrible|family|diplomatic|political) _(?! of)",
        "(sparked|provoked|caused|started|triggered|kicked up) (a|another) _(?! of)",
        "_ (erupted|escalated|broke out|blew up)",
    ],
    "tear_vrb": ["(wear and|muscle|ligament|tendon|cartilage|hamstring) _"],
}
_MODIFIED = re.compile(rf"(?<!\S)({_COUNTS}) (- )?_")  # the word belongs to what is before it, as in last-minute


def tokens_of(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(text))


def plain(tokens: list[str]) -> list[str]:
    """In lower case, with contractions as the words that they stand for."""
    words = [_IRREGULAR.get(word, word) for word in map(str.lower, tokens)]
    for at, word in enumerate(words):
        if word == "n't":
            words[at] = "not"
        elif word == "'s" and at and words[at - 1] in ("it", "he", "she", "that", "there", "here", "what", "who"):
            words[at] = "is"
    return words


def _class(word: str, written: str) -> str:
    """A closed class, or else a guess from the word's capital or its ending."""
    if word in CLASS_OF:
        return CLASS_OF[word]
    if written.istitle():
        return "Name"
    if not re.search(r"(?<=..)(?:ly|ed|ing|[^su]s)$", word):
        return "word"
    return "-s" if word.endswith("s") else "-" + word[-2:]


class Context:
    """The surroundings of `tokens[at]`."""

    def __init__(self, tokens: list[str], at: int) -> None:
        self.tokens = tokens
        self.at = at
        self.words = plain(tokens)
        governor = at - 1  # in "will not often read", it is "will" that decides
        while self.near(governor)[1] in ("adverb", "-ly"):
            governor -= 1
        if self.near(governor)[1] in ("subject", "third") and self.near(governor - 1)[1] in ("modal", "have", "be"):
            governor -= 1  # a question
        self.governor = self.near(governor)
        others = self.words[:at] + self.words[at + 1 :]
        self.past = any(word in _PAST or word.endswith("ed") for word in others)
        self.present = not _PRESENT.isdisjoint(others)

    def near(self, place: int) -> tuple[str, str]:
        """A word and its class."""
        if not 0 <= place < len(self.words):
            return ".", "stop"
        word = self.words[place]
        opens = place == 0 or self.words[place - 1] in ".!?"
        return word, _class(word, word if opens else self.tokens[place])

    def features(self) -> list[str]:
        """The names of the features that hold here. The classifier's weights are stored under these names.

        < and > mark the words before and after, [ and ] their classes, and ^ the word that governs this one.
        """
        _, class_3_before = self.near(self.at - 3)
        word_2_before, class_2_before = self.near(self.at - 2)
        word_before, class_before = self.near(self.at - 1)
        word_after, class_after = self.near(self.at + 1)
        word_2_after, class_2_after = self.near(self.at + 2)
        governor, governor_class = self.governor
        word = self.words[self.at]
        if class_before == "stop":
            case = "opens"
        elif self.tokens[self.at][0].isupper():
            case = "capital"
        else:
            case = "lower"
        # A verb in -s has other neighbours than a bare one: "he lives" but "they live".
        form = "s" if word.endswith("s") and not word.endswith("ss") else ""
        return [
            "always", case, f"{case} {class_after}", f"{class_before} {case}", f"tense {self.past} {self.present}",
            f"{form}({class_before}", f"{form}){class_after}", f"{form}(({governor_class}", f"{form}-",
            f"<{word_before}", f">{word_after}", f"<<{word_2_before}", f">>{word_2_after}",
            f"<<{word_2_before} {word_before}", f">>{word_after} {word_2_after}", f"{word_before}_{word_after}",
            f"[{class_before}", f"]{class_after}", f"[[{class_2_before}", f"]]{class_2_after}",
            f"[[{class_2_before} {class_before}", f"]]{class_after} {class_2_after}",
            f"[{class_before} {class_after}]", f"[[[{class_3_before} {class_2_before} {class_before}",
            f"^{governor}", f"^^{governor_class}", f"^^{governor_class} {class_after}",
            f"<~{word_before[-3:]}", f">~{word_after[-3:]}",
        ]  # fmt: skip

    def roles(self) -> tuple[str, ...]:
        """The parts of speech that grammar allows here, best first, or none if it cannot tell.

        These rules cover orders, questions and the first person, which the classifier seldom saw in Wikipedia.
        """
        word = self.words[self.at]
        governor, kind = self.governor
        following, after = self.near(self.at + 1)
        takes_object = after in ("article", "possessive", "object", "it") or following in ("this", "these", "those")
        if kind == "have" or governor == "'d":
            return ("past",) if word != "dove" else ()
        if kind == "modal" and governor not in ("do", "does", "did") and not word.endswith("s"):
            return ("verb",)
        if kind == "subject" and (governor != "you" or takes_object):
            is_past = not _DATES.isdisjoint(self.words) or (self.past and not self.present)
            if is_past:
                return ("past", "verb")
            return ("verb",) if word != "read" or self.present else ()
        if kind == "stop" and self.near(self.at - 1)[1] == "stop":
            if re.search("[^s]s$", word):
                return ("noun",)  # with no subject before it
            if takes_object:
                return ("verb",)
            if word in _SELDOM_NAMES and after not in ("Name", ","):
                return ("verb", "adjective", "noun") if word == "reading" else ("adjective", "noun")
        if governor in _BEFORE_ADJECTIVES and not takes_object:
            return ("past", "adjective") if governor in ("am", "'m", "'re") else ("adjective",)
        return ()


def settled_sense(words: list[str], at: int) -> str | None:
    """The name of the sense that the phrase around `words[at]` has, if it is a set one."""
    text = " ".join([*words[max(0, at - 4) : at], "_", *words[at + 1 : at + 5]])
    for name, phrases in _PHRASES.items():
        if name.partition("_")[0] != words[at]:
            continue
        for phrase in phrases:
            if phrase.startswith("_") and _MODIFIED.search(text):
                continue
            if re.search(rf"(?<!\S)(?:{phrase})(?!\S)", text):
                return name
    return None
