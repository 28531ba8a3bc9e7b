"""The marks that point to footnotes and references, which a person reading aloud passes over."""

import re

from studio.text.script import Script

_NUMBERS = r"[1-9]\d{0,2}(?: ?[-–,;] ?\d{1,3}){0,20}"
_RAISED = "[⁰¹²³⁴-⁹]++"
_MARK = re.compile(
    r"(?P<code>`[^`\n]++`)|\[\^[\w-]++\]:?|\\(?:cite[pt]?|label)\{[^{}]*+\}"
    rf"|\[(?P<bracketed>{_NUMBERS}|[a-z](?=\][\s\[]|\]$)|(?:note|nb) \d+|[a-z ]{{3,20}} needed|edit)\]"
    r"(?:\(#[^()]*+\)|(?![(:]))"
    rf"|(?:(?<=[^\W\d]{{4}})(?<!ters|eter|tres|etre|feet|inch|ches|mile|iles|cond|dius)|(?<=\D[.,;:?!”\"]))"
    rf"(?:{_RAISED}(?:[,˒⁻]{_RAISED})*+|<sup\b[^<>]*+>{_NUMBERS}</sup>)"
)
# The reference is a noun here, or the brackets hold a list or an index.
_SPOKEN_OF = (
    r"(?i)(?:\b(?:in|see|of|by|from|to|with|is|are|and|or|list|array|range|interval|refs?\.?) |[=:] ?|\b[a-z]|^|\n)$"
)


def raised(figures: str) -> str:
    return figures.translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def without_footnotes(text: str, script: Script) -> str:
    links = set(re.findall(r"(?m)^ *+(\[[^\[\]^]++\]): *+<?(?:\w+:|/|www)", text))

    def replace(found: re.Match[str]) -> str:
        left = text[max(0, found.start() - 12) : found.start()]
        is_box = found["bracketed"] and len(found["bracketed"]) == 1 and found[0][1].isalpha() and left[-1:] == " "
        if found["code"] or found[0] in links or is_box or (found["bracketed"] and re.search(_SPOKEN_OF, left)):
            return found[0]
        script.notes.append("Marks of footnotes and references are left out.")
        if found[0].startswith(("[^", "\\")):  # Markdown's and LaTeX's are markup, and the others are shown
            return ""
        typed = f"[{found['bracketed']}]" if found["bracketed"] else raised(re.sub("<[^<>]*>", "", found[0]))
        return script.stand_in(typed, "")

    return _MARK.sub(replace, text)
