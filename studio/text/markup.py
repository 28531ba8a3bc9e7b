"""Markdown and HTML to plain paragraphs. Headings, list items, table rows and lines of code each count as one."""

import functools
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from studio.core.errors import StudioError
from studio.text.footnotes import raised, without_footnotes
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


def paragraphs(script: Script) -> list[str]:
    """A word that a line's end broke keeps its hyphen and line break, for its language to judge.

    Whatever is added or left out only for the ear becomes one of the script's stand-ins.
    """
    # A marker must neither hide a heading or a bullet, nor pass for a line of its own.
    text = re.sub(rf"(?<!\n)\n([{MARKERS}]++) *+(?=\n|$)", r"\1", script.text)
    text = re.sub(rf"(?m)^([{MARKERS}]++)(\s*+(?:(?:#+|[-*+>]|\d+\.) )?)", r"\2\1", text)
    # NUL would reach the reader as a replacement character, and a byte-order mark would hide a first heading.
    text = "\n".join(text.replace("\0", " ").replace("\ufeff", "").splitlines())
    text = re.sub(_BULLET, "- ", text)
    text = re.sub(r"(?<=\w)\xad\s++(?=[a-z])", "", text)
    text = re.sub(_BROKEN_WORD, "-\n", text)
    text = without_footnotes(_without_unseen(text), script)
    if re.fullmatch(_PLAIN, text):
        return [text]
    text = re.sub(_ARITHMETIC, script.stand_in("*", " * "), text)
    text = _with_speakers_kept(text, script)
    # Emphasis opens and closes only beside a space or a mark, so markers move inside it.
    text = re.sub(rf"(?<![^\s(])([{MARKERS}]++)([*_]++|~~)(?=\S)", r"\2\1", text)
    text = re.sub(rf"(?<=[^\s*_])([*_]++|~~)([{MARKERS}]++)(?![^\s.,;:?!)])", r"\2\1", text)
    parts = (part for block in _blocks(text, script) for part in _without_tags(block, script))
    return [paragraph for part in parts for paragraph in _unwrap(part, script)]


def _without_unseen(text: str) -> str:
    """What a browser would not show, and the tags of any element that is closed."""
    if "<" not in text:
        return text
    closed = set(re.findall(r"</([A-Za-z][\w:-]*+)>", text))

    def replace(found: re.Match[str]) -> str:
        if found["name"] is None:
            return found["code"] or " "
        known = re.match(f"{_BLOCK_TAG}|{_INLINE_TAG[4:]}|</?(?:br|td|th|img)\\b", found[0])
        return found[0] if known or not (found["name"] in closed or found[0].endswith("/>")) else " "

    unseen = r"<(?P<hidden>style|script|svg|template)\b[^<>]*+>.*?</(?P=hidden)>|<!--.*?-->|<(?:meta|link) [^<>]*+>"
    return re.sub(
        rf"(?is)(?P<code>{CODE})|{unseen}|{PROLOGUE}|</?(?P<name>[a-z][\w:-]*+)(?:[\s=/][^<>]*+)?>", replace, text
    )


def _with_speakers_kept(text: str, script: Script) -> str:
    """`[Bob]: Yes` has the form of a link's definition, but is one only if some link uses it."""
    used = {label.lower() for label in re.findall(r"\[([^\[\]]++)\](?![:(])", text)}
    bracket = script.stand_in("[", "[")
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
    number = ""
    for token in _parser().parse(text):
        if token.level >= MAX_NESTING - 1:
            raise StudioError("The text nests quotes or lists too deeply to read. Remove some leading > or - marks.")
        if token.type == "list_item_open" and token.info:
            number += token.info + script.stand_in(token.markup, ",") + " "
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
        return script.stand_in(token.content, token.content)
    return "".join(_inline(child, script) for child in token.children) if token.children else token.content


def _tags_as_words(code: str, script: Script) -> str:
    def words(tag: re.Match[str]) -> str:
        return script.stand_in(tag[1], " ") + tag[2] + script.stand_in(tag[3], " ")

    return re.sub(r"(</?)([A-Za-z][^<>]*?)(/?>)", words, code)


def _without_tags(block: str, script: Script) -> list[str]:
    if "<" not in block:
        return [block]
    block = re.sub(r"(?i)<sup>(-?\d+)</sup>", lambda power: script.stand_in(raised(power[1]), f"^{power[1]}"), block)
    block = re.sub(r"(?i)<sup>(?=-?\d)", "^", block)
    block = re.sub(_INLINE_TAG, "", block)
    block = re.sub(r"(?i)</?(?:br|td|th)" + _ATTRIBUTES, script.stand_in(" ", ", "), block)
    block = re.sub(
        r"(?i)<img" + _ATTRIBUTES, lambda tag: " ".join(["", *re.findall(r'alt="(.*?)"', tag[0]), ""]), block
    )
    block = re.sub(r"(?i)<!--|(?<![ -])-->", " ", block)
    return re.split(_BLOCK_TAG, block)


def _unwrap(block: str, script: Script) -> list[str]:
    """Join hard-wrapped lines. One that stops well short of the margin was broken on purpose, and gets a pause."""
    lines = [line.strip() for line in block.split("\n") if line.strip()]
    if any(map(_is_table_rule, lines)):
        return [line.replace("|", script.stand_in(" ", " , ")) for line in lines if not _is_table_rule(line)]
    heard = [script.said(line).strip() or " " for line in lines]
    margin = max([NARROWEST_WRAP, *map(len, heard)])
    joined = []
    for line, (said, following) in zip(lines, pairwise([*heard, " "]), strict=True):
        if last := script.stand_ins.get(line[-1]):  # it may be read with a space, which a line does not end in
            line = line[:-1] + script.stand_in(last.shown, last.text.rstrip())
        if re.search(r"\w-$", said):
            is_broken = said[-2].isalpha() and following[0].isalpha()
            joined.append(line + script.stand_in("", "\n") if is_broken else line)
        elif said[-1].isalnum() and not following[0].islower() and len(said) < 0.6 * margin:
            joined.append(line + script.stand_in("", ",") + " ")
        else:
            joined.append(line + " ")
    return ["".join(joined)]


def _is_table_rule(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip("|-: ")
