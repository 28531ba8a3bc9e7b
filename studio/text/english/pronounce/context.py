"""What the words around a homograph say about it."""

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
    if word in CLASS_OF:
        return CLASS_OF[word]
    ending = re.search(r"(?<=..)(?:ly|ed|ing|[^su]s)$", word)
    return "Name" if written.istitle() else "-" + ending[0][-2:].replace(word[-2] + "s", "s") if ending else "word"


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
        (_, c3), (w2, c2), (w1, c1), (word, _), (v1, d1), (v2, d2) = map(self.near, range(self.at - 3, self.at + 3))
        case = "opens" if c1 == "stop" else "capital" if self.tokens[self.at][0].isupper() else "lower"
        ruling, kind = self.governor
        # A verb in -s has other neighbours than a bare one: "he lives" but "they live".
        form = "s" if word.endswith("s") and not word.endswith("ss") else ""
        return [
            *("always", case, f"{case} {d1}", f"{c1} {case}", f"tense {self.past} {self.present}"),
            *(f"{form}({c1}", f"{form}){d1}", f"{form}(({kind}", f"{form}-"),
            *(f"<{w1}", f">{v1}", f"<<{w2}", f">>{v2}", f"<<{w2} {w1}", f">>{v1} {v2}", f"{w1}_{v1}"),
            *(f"[{c1}", f"]{d1}", f"[[{c2}", f"]]{d2}", f"[[{c2} {c1}", f"]]{d1} {d2}", f"[{c1} {d1}]"),
            *(f"[[[{c3} {c2} {c1}", f"^{ruling}", f"^^{kind}", f"^^{kind} {d1}", f"<~{w1[-3:]}", f">~{v1[-3:]}"),
        ]

    def roles(self) -> tuple[str, ...]:
        """Those that grammar leaves, best first, in orders, questions and talk of oneself, which Wikipedia lacks."""
        word = self.words[self.at]
        (ruling, kind) = self.governor
        (following, after) = self.near(self.at + 1)
        takes_object = after in ("article", "possessive", "object", "it") or following in ("this", "these", "those")
        if kind == "have" or ruling == "'d":
            return ("past",) if word != "dove" else ()
        if kind == "modal" and ruling not in ("do", "does", "did") and not word.endswith("s"):
            return ("verb",)
        if kind == "subject" and (ruling != "you" or takes_object):
            timed = not _DATES.isdisjoint(self.words) or (self.past and not self.present)
            return ("past", "verb") if timed else ("verb",) if word != "read" or self.present else ()
        if kind == "stop" and self.near(self.at - 1)[1] == "stop":
            if re.search("[^s]s$", word):
                return ("noun",)  # with no subject before it
            if takes_object:
                return ("verb",)
            if word in _SELDOM_NAMES and after not in ("Name", ","):
                return ("verb", "adjective", "noun") if word == "reading" else ("adjective", "noun")
        if ruling in _BEFORE_ADJECTIVES and not takes_object:
            return ("past", "adjective") if ruling in ("am", "'m", "'re") else ("adjective",)
        return ()
