"""Markdown and HTML to plain paragraphs. Headings, list items, table rows and lines of code each count as one."""

import functools
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from studio.core.errors import StudioError
from studio.text.script import MARKERS, Script

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_NESTING = 40  # the parser skips whatever lies deeper
NARROWEST_WRAP = 40  # columns

_PLAIN = r"(?![\d+\- ])[^\n\\`*_#<>\[&~|]*"  # one line that the parser would leave alone
_ATTRIBUTES = r"""(?:\s++[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++)(?:\s++[\w-]++(?!=))*+)*+\s*+/?>"""
_BLOCK_TAG = (
    r"(?i)</?(?:p|div|h[1-6]|ul|ol|li|dl|dt|dd|table|thead|tbody|tr|blockquote|pre|hr|html|head|body|title|script|"
    r"style|section|article|header|footer|nav|main|details|summary|figure|figcaption|form|speak)" + _ATTRIBUTES
)
_INLINE_TAG = r"(?i)</?(?:a|b|i|u|s|em|strong|span|font|code|kbd|mark|small|sub|sup|del|ins|abbr|cite|q)" + _ATTRIBUTES
_BULLET = r"(?m)^ *+[•◦▪‣●■▸►] *"
_BROKEN_WORD = r"(?<=[^\W\d])(?:[\ufffe\x02]\s*+|[-‐‑¬] *+\n\s*+(?=[a-z])|[‐‑\xad] *+\n)(?=\w)"  # as PDFs are copied
_ADDRESS = r"^(?:[a-z]+:\S|[/#]|\.\.?/)|\w\.[a-z]{2}|/$"
_ARITHMETIC = r"(?<=\d)\*(?=\d)|(?<=\b[a-z])\*(?=\w\b)"  # 2*3*4 has no emphasis
PROLOGUE = r"<\?[a-z][^<>]*\?>|<!DOCTYPE[^<>\[]*+(?:\[.*?\]\s*+)?>"  # of an XML or HTML document
CODE = r"```.*?```|`[^`\n]++`"  # in which markup is spoken of, not used

_REFERENCE_NUMBERS = r"[1-9]\d{0,2}(?: ?[-–,;] ?\d{1,3}){0,20}"
_SUPERSCRIPT = "[⁰¹²³⁴-⁹]++"
# The marks that point to footnotes and references, which a person reading aloud passes over.
_FOOTNOTE = re.compile(
    r"(?P<code>`[^`\n]++`)|\[\^[\w-]++\]:?|\\(?:cite[pt]?|label)\{[^{}]*+\}"
    rf"|\[(?P<bracketed>{_REFERENCE_NUMBERS}|[a-z](?=\][\s\[]|\]$)|(?:note|nb) \d+|[a-z ]{{3,20}} needed|edit)\]"
    r"(?:\(#[^()]*+\)|(?![(:]))"
    rf"|(?:(?<=[^\W\d]{{4}})(?<!ters|eter|tres|etre|feet|inch|ches|mile|iles|cond|dius)|(?<=\D[.,;:?!”\"]))"
    rf"(?:{_SUPERSCRIPT}(?:[,˒⁻]{_SUPERSCRIPT})*+|<sup\b[^<>]*+>{_REFERENCE_NUMBERS}</sup>)"
)
# After one of these, [12] is read: it is a noun, as in "see [12]", or a list, or an index.
_SPOKEN_OF = (
    r"(?i)(?:\b(?:in|see|of|by|from|to|with|is|are|and|or|list|array|range|interval|refs?\.?) |[=:] ?|\b[a-z]|^|\n)$"
)


def plain_paragraphs(script: Script) -> list[str]:
    """The script's text without its markup.

    What is shown one way and read another becomes one of the script's placeholders. A word that is broken over two
    lines keeps its hyphen and line break, since only its language can tell whether the hyphen belongs to it.
    """
    text = _with_clean_lines(script)
    text = _without_footnotes(_without_unseen(text), script)
    if re.fullmatch(_PLAIN, text):
        return [text]
    text = re.sub(_ARITHMETIC, script.placeholder("*", " * "), text)
    text = _with_speakers_kept(text, script)
    text = _with_markers_inside_emphasis(text)
    paragraphs = []
    for block in _blocks(text, script):
        for part in _without_tags(block, script):
            paragraphs += _table_or_paragraph(part, script)
    return paragraphs


def _with_clean_lines(script: Script) -> str:
    """The text with one kind of line end, one kind of bullet, and one way to break a word."""

    def marker_last(found: re.Match[str]) -> str:
        opens_turn = found[1][0] in script.turns  # whose words did not start a line as they were typed
        return found[0] if opens_turn else found[2] + found[1]

    # A marker must neither hide a heading or a bullet, nor pass for a line of its own.
    text = re.sub(rf"(?<!\n)\n([{MARKERS}]++) *+(?=\n|$)", r"\1", script.text)
    text = re.sub(rf"(?m)^([{MARKERS}]++)(\s*+(?:(?:#+|[-*+>]|\d+\.) )?)", marker_last, text)
    # NUL would reach the reader as a replacement character, and a byte-order mark would hide a first heading.
    text = "\n".join(text.replace("\0", " ").replace("\ufeff", "").splitlines())
    text = re.sub(_BULLET, "- ", text)
    text = re.sub(r"(?<=\w)\xad\s++(?=[a-z])", "", text)  # a soft hyphen
    return re.sub(_BROKEN_WORD, "-\n", text)


def _with_markers_inside_emphasis(text: str) -> str:
    """Markdown's emphasis opens and closes only beside a space or a mark, so a marker must not stand there."""
    text = re.sub(rf"(?<![^\s(])([{MARKERS}]++)([*_]++|~~)(?=\S)", r"\2\1", text)
    return re.sub(rf"(?<=[^\s*_])([*_]++|~~)([{MARKERS}]++)(?![^\s.,;:?!)])", r"\2\1", text)


def _without_unseen(text: str) -> str:
    """Less what a browser would not show, and less the tags of any unknown element that is closed."""
    if "<" not in text:
        return text
    closed = set(re.findall(r"</([A-Za-z][\w:-]*+)>", text))

    def replace(found: re.Match[str]) -> str:
        if found["name"] is None:
            return found["code"] or " "
        known = re.match(f"{_BLOCK_TAG}|{_INLINE_TAG[4:]}|</?(?:br|td|th|img)\\b", found[0])
        is_element = found["name"] in closed or found[0].endswith("/>")
        return " " if is_element and not known else found[0]

    unseen = r"<(?P<hidden>style|script|svg|template)\b[^<>]*+>.*?</(?P=hidden)>|<!--.*?-->|<(?:meta|link) [^<>]*+>"
    return re.sub(
        rf"(?is)(?P<code>{CODE})|{unseen}|{PROLOGUE}|</?(?P<name>[a-z][\w:-]*+)(?:[\s=/][^<>]*+)?>", replace, text
    )


def _with_speakers_kept(text: str, script: Script) -> str:
    """`[Bob]: Yes` has the form of a link's definition, but is one only if some link uses it."""
    used = {label.lower() for label in re.findall(r"\[([^\[\]]++)\](?![:(])", text)}
    bracket = script.placeholder("[", "[")
    return re.sub(r"(?<!\\)\[(?=([^\[\]]++)\]:)", lambda found: "[" if found[1].lower() in used else bracket, text)


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """Only an address is a link's target: `[Ann](laughing)` is a stage direction."""
            return bool(re.search(_ADDRESS, url))

    # Indented text is far more often prose than code. Tables stay off because that rule drops surplus cells.
    # Without text_join, what was escaped stays a token of its own.
    parser = Parser("commonmark", {"html": False, "maxNesting": MAX_NESTING})
    return parser.enable("strikethrough").disable(["code", "text_join"])


def _blocks(text: str, script: Script) -> Iterator[str]:
    """The text of each Markdown block. An item of a numbered list opens with its number."""
    number = ""
    for token in _parser().parse(text):
        if token.level >= MAX_NESTING - 1:
            raise StudioError("The text nests quotes or lists too deeply to read. Remove some leading > or - marks.")
        if token.type == "list_item_open" and token.info:
            number += token.info + script.placeholder(token.markup, ",") + " "
        elif token.type == "inline":
            yield number + re.sub(r"^\[[ xX]\] ", "", _inline(token, script))
            number = ""
        elif token.type == "fence":
            if " " in token.info.strip():  # more than the name of a programming language
                yield token.info
            yield from (_tags_as_words(line, script) for line in token.content.splitlines())
        elif token.type == "list_item_close" and number:
            yield number
            number = ""


def _inline(token: "Token", script: Script) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type == "code_inline":
        return _tags_as_words(token.content, script)
    if token.type == "text_special" and token.content in ("<", ">"):  # &lt;b&gt; is text, and no tag
        return script.placeholder(token.content, token.content)
    if token.children:
        return "".join(_inline(child, script) for child in token.children)
    return token.content


def _tags_as_words(code: str, script: Script) -> str:
    def words(tag: re.Match[str]) -> str:
        return script.placeholder(tag[1], " ") + tag[2] + script.placeholder(tag[3], " ")

    return re.sub(r"(</?)([A-Za-z][^<>]*?)(/?>)", words, code)


def _without_tags(block: str, script: Script) -> list[str]:
    """The block without its HTML tags, cut wherever one of them starts a new block."""
    if "<" not in block:
        return [block]

    def power(found: re.Match[str]) -> str:
        return script.placeholder(_superscript(found[1]), f"^{found[1]}")

    block = re.sub(r"(?i)<sup>(-?\d+)</sup>", power, block)
    block = re.sub(r"(?i)<sup>(?=-?\d)", "^", block)
    block = re.sub(_INLINE_TAG, "", block)
    block = re.sub(r"(?i)</?(?:br|td|th)" + _ATTRIBUTES, script.placeholder(" ", ", "), block)
    block = re.sub(r"(?i)<img" + _ATTRIBUTES, _alt_text, block)
    block = re.sub(r"(?i)<!--|(?<![ -])-->", " ", block)
    return re.split(_BLOCK_TAG, block)


def _alt_text(image: re.Match[str]) -> str:
    return " " + "".join(f"{alt} " for alt in re.findall(r'alt="(.*?)"', image[0]))


def _table_or_paragraph(block: str, script: Script) -> list[str]:
    lines = [line.strip() for line in block.split("\n") if line.strip()]
    if any(map(_is_table_rule, lines)):
        return [line.replace("|", script.placeholder(" ", " , ")) for line in lines if not _is_table_rule(line)]
    return [_unwrap(lines, script)]


def _unwrap(lines: list[str], script: Script) -> str:
    """Join hard-wrapped lines. One that stops well short of the margin was broken on purpose, and gets a pause."""
    heard = [script.said(line).strip() or " " for line in lines]
    margin = max([NARROWEST_WRAP, *map(len, heard)])
    joined = []
    for line, (said, following) in zip(lines, pairwise([*heard, " "]), strict=True):
        if last := script.placeholders.get(line[-1]):  # it may be read with a space, which a line must not end in
            line = line[:-1] + script.placeholder(last.shown, last.text.rstrip())
        if re.search(r"\w-$", said):
            breaks_word = said[-2].isalpha() and following[0].isalpha()
            ending = script.placeholder("", "\n") if breaks_word else ""
        elif said[-1].isalnum() and not following[0].islower() and len(said) < 0.6 * margin:
            ending = script.placeholder("", ",") + " "
        else:
            ending = " "
        joined.append(line + ending)
    return "".join(joined)


def _is_table_rule(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip("|-: ")


def _superscript(figures: str) -> str:
    return figures.translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def _without_footnotes(text: str, script: Script) -> str:
    link_labels = set(re.findall(r"(?m)^ *+(\[[^\[\]^]++\]): *+<?(?:\w+:|/|www)", text))

    def replace(found: re.Match[str]) -> str:
        if found["code"] or found[0] in link_labels or _belongs_to_sentence(found):
            return found[0]
        script.notes.append("Marks of footnotes and references are left out.")
        if found[0].startswith(("[^", "\\")):  # Markdown's and LaTeX's are markup, and the others are shown
            return ""
        if found["bracketed"]:
            return script.placeholder(f"[{found['bracketed']}]", "")
        return script.placeholder(_superscript(re.sub("<[^<>]*>", "", found[0])), "")

    return _FOOTNOTE.sub(replace, text)


def _belongs_to_sentence(footnote: re.Match[str]) -> bool:
    inside = footnote["bracketed"]
    if not inside:
        return False
    left = footnote.string[max(0, footnote.start() - 12) : footnote.start()]
    is_checkbox = len(inside) == 1 and inside.isalpha() and left.endswith(" ")
    return is_checkbox or bool(re.search(_SPOKEN_OF, left))
