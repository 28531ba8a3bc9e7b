"""The subset of SSML that steers a reading. Tags may stand in ordinary text, without <speak> around them."""

import html
import re
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from studio.core.errors import StudioError
from studio.text import ssml_values
from studio.text.dialogue import with_turns_marked
from studio.text.language import Language
from studio.text.languages import JAPANESE
from studio.text.markup import CODE, PROLOGUE
from studio.text.script import MARKERS, Manner, Script

_SSML_NAME = r"(?:speak|break|emphasis|prosody|voice|phoneme|say-as)(?![\w:@.-])|sub\s++alias"
# Prose may only mention a tag, as in "Use the <voice> tag." Such a tag is read aloud, and steers nothing.
_TAG_IN_PROSE = (
    rf"(?is){CODE}|<(?P<closes>/?)(?P<name>{_SSML_NAME})(?P<rest>[^<>]*+)>(?P<pair> and </(?P=name)>(?= tags))?"
)
_DETERMINER = r"""(?i)\b(?:the|an?|each|every|this|that|any|no|SSML(?:'s)?) ["'“‘]?$"""
_NOUN = r"""(?i)["'”’]? (?:tag|element)s?\b| ?(?:タグ|要素)"""

MAX_SILENCE = 300  # seconds of breaks in one text
_ATTRIBUTES = {
    "speak": {"version", "xmlns", "xml:lang", "xsi:schemalocation"},
    "p": set(),
    "s": set(),
    "break": {"time", "strength"},
    "emphasis": {"level"},
    "prosody": {"rate", "pitch", "volume"},
    "voice": {"name"},
    "sub": {"alias"},
    "phoneme": {"ph", "alphabet"},
    "say-as": {"interpret-as", "format", "detail"},
}
_AROUND_WORDS = ("sub", "phoneme", "say-as")
_WITHIN_WORDS = ("b", "i", "u", "em", "strong", "span")  # HTML's tags that may stand in the middle of a word

_LINE_BREAK = r"[^\S\n]*+\n(?:\s*\n)?[^\S\n]*+"
_ATTRIBUTE = r"""([\w:.-]++)\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)'|[“”]([^“”<]*+)[“”]|([^\s"'<>/]++))"""
_TAG = re.compile(
    rf"{CODE}|(?P<unsaid><!--.*?-->|{PROLOGUE}|<(?P<about>desc|metadata)\b.*?</(?P=about)>)"
    rf"|<!\[CDATA\[(?P<literal>.*?)\]\]>"
    rf"|<(?P<closes>/?)(?P<name>[a-z][\w:-]*+)(?P<attributes>(?:\s++{_ATTRIBUTE})*+)\s*+(?P<empty>/?)>"
    rf"|(?P<broken></?(?:{_SSML_NAME}))",
    re.IGNORECASE | re.DOTALL,
)


def _is_ssml(text: str) -> bool:
    return "<" in text and bool(re.search(f"(?i)</?(?:{_SSML_NAME})", re.sub(f"(?s){CODE}", "", text)))


def parse(text: str, language: Language, cast: Collection[str] = ()) -> Script:
    """`cast` has the names whose lines are the turns of a dialogue."""
    script = Script()
    text = re.sub(f"[{MARKERS}]", " ", text)
    text = with_turns_marked(text, cast, script)
    text = _without_mentions(text, script)
    script = _Parser(text, language, script).run() if _is_ssml(text) else replace(script, text=text)
    return script.with_turns_apart()


def _without_mentions(text: str, script: Script) -> str:
    """The brackets of each tag that is only mentioned become placeholders. In a <speak> document, none is."""
    if "<" not in text:
        return text
    closed = {name.lower() for name in re.findall(r"</([\w-]++)\s*+>", re.sub(f"(?s){CODE}", "", text))}
    if "speak" in closed and text.lstrip("\ufeff \t\r\n").startswith("<"):
        return text

    def hide_brackets(tag: re.Match[str]) -> str:
        if tag["name"] and _is_mention(tag, closed):
            return re.sub("[<>]", lambda bracket: script.placeholder(bracket[0], bracket[0]), tag[0])
        return tag[0]

    return re.sub(_TAG_IN_PROSE, hide_brackets, text)


def _is_mention(tag: re.Match[str], closed: set[str]) -> bool:
    """`closed` has the names of the tags that the text closes somewhere."""
    name = tag["name"].split()[0].lower()
    left = tag.string[max(0, tag.start() - 12) : tag.start()]
    right = tag.string[tag.end() : tag.end() + 12]
    follows_determiner = bool(re.search(_DETERMINER, left))
    is_called_tag = bool(re.match(_NOUN, right))
    if tag["pair"] or (follows_determiner and is_called_tag and (tag["closes"] or name not in closed)):
        return True
    if tag["rest"] or name in closed:
        return False
    if is_called_tag:
        return True
    if name == "break":  # a bare <break> is a pause
        return False
    if re.match(r"\w", right):  # it touches the words that it was meant to steer
        return False
    if name == "speak":
        return bool(left.strip())
    return follows_determiner or name != "emphasis"  # the others do nothing without an attribute


class _OpenTag(NamedTuple):
    tag: re.Match[str]
    manner: Manner  # of the words inside it


class _Parser:
    def __init__(self, text: str, language: Language, script: Script) -> None:
        self.text = text
        self.language = language
        self.script = script
        self.open_tags: list[_OpenTag] = []  # the innermost is last
        self.words_start = 0  # where the last opened tag's words begin in the script
        self.silence = 0.0
        self.needs_space = False  # whether an unsupported tag stands between the last words and the next

    @property
    def manner(self) -> Manner:
        return self.open_tags[-1].manner if self.open_tags else Manner()

    def inside(self, *names: str) -> bool:
        return any(tag["name"].lower() in names for tag, _ in self.open_tags)

    def run(self) -> Script:
        position = 0
        for tag in _TAG.finditer(self.text):
            self.add(self.text[position : tag.start()])
            position = tag.end()
            if tag["broken"]:
                raise self.error(tag, 'is not a whole tag. Write it like <break time="500ms"/>, with its quotes and >')
            if tag["name"]:
                self.handle_tag(tag)
            elif tag["literal"] is not None:
                self.add(html.escape(tag["literal"], quote=False))
            elif not tag["unsaid"]:
                self.add(tag[0])  # code, in which a tag is only text
            elif "<!ENTITY" in tag[0] and not tag[0].startswith("<!--"):
                self.refuse_entities(tag)
        self.add(self.text[position:])
        if self.open_tags:
            unclosed = self.open_tags[-1].tag
            raise self.error(unclosed, f"is never closed. Add </{unclosed['name']}>")
        return self.script

    def refuse_entities(self, doctype: re.Match[str]) -> None:
        for name in re.findall(r"<!ENTITY\s+(\S+)", doctype[0]):
            if f"&{name};" in self.text:
                raise self.error(doctype, f"defines &{name};, which is not supported. Write its words in its place")

    def add(self, words: str) -> None:
        """In a whole SSML document a line break is only a space, but a blank line still ends a paragraph."""
        if words and self.needs_space:
            self.needs_space = False
            last = re.sub(f"[{MARKERS}]", "", self.script.text[-20:])[-1:]
            if re.match(r"[\w.,;:?!)]\w", last + words[0]) and not re.search(JAPANESE, last + words[0]):
                words = " " + words
        if self.inside("speak"):
            words = re.sub(_LINE_BREAK, _space_or_paragraph, words)
        self.script.text += words

    def handle_tag(self, tag: re.Match[str]) -> None:
        name = tag["name"].lower()
        is_html = name in ("p", "s") or (name == "sub" and not (tag["attributes"] or self.inside("sub")))
        is_other_ssml = ":" in name or name in ("audio", "lang", "lexicon") or (name == "mark" and tag["empty"])
        if (is_html or name not in _ATTRIBUTES) and not (is_other_ssml or self.inside("speak")):
            self.add(tag[0])
        elif name not in _ATTRIBUTES:
            self.script.notes.append(f"<{name}> is not supported, so only the words in it are read.")
            if name not in _WITHIN_WORDS:
                self.needs_space = True
        elif tag["closes"]:
            if name != "break":
                self.close(tag, name)
        elif self.inside(*_AROUND_WORDS):
            outer = self.open_tags[-1].tag
            raise self.error(tag, f"is inside <{outer['name']}>, which holds only words. Move it outside")
        else:
            try:
                self.start(tag, name)
            except ValueError as fault:
                raise self.error(tag, str(fault)) from None

    def start(self, tag: re.Match[str], name: str) -> None:
        values = _attributes(tag)
        manner = self.manner
        for attribute in sorted(values.keys() - _ATTRIBUTES[name]):
            if not attribute.startswith("xmlns:"):
                self.script.notes.append(f"The {attribute} of <{name}> is not supported, and is left out.")
        if name == "break":
            self.add_break(ssml_values.pause(values))
            return
        if name == "emphasis":
            manner = ssml_values.with_emphasis(manner, values, self.script.notes)
        elif name == "prosody":
            manner = ssml_values.with_prosody(manner, values, self.script.notes)
        elif name == "voice":
            manner = replace(manner, voice=values.get("name") or manner.voice)
        elif name in _AROUND_WORDS:
            sounds = self.sounds(tag, values) if name == "phoneme" else None
            manner = replace(manner, fixed_reading=True, sounds=sounds)
        if name == "p":
            self.script.text += "\n\n"
        self.script.open(manner, opens_sentence=name == "s")
        self.open_tags.append(_OpenTag(tag, manner))
        self.words_start = len(self.script.text)
        if tag["empty"]:
            self.close(tag, name)

    def add_break(self, seconds: float) -> None:
        self.silence += seconds
        if self.silence > MAX_SILENCE:
            raise ValueError(f"brings the breaks to more than {MAX_SILENCE} seconds in all. Shorten them")
        self.script.open(self.manner, pause=seconds)

    def close(self, tag: re.Match[str], name: str) -> None:
        if not self.inside(name):
            raise self.error(tag, f"closes nothing. Remove it, or open it with <{name}>")
        opening = self.open_tags.pop().tag
        if opening["name"].lower() != name:
            raise self.error(opening, f"is still open at </{name}>. Add </{opening['name']}> before that")
        if name in _AROUND_WORDS:
            words = html.unescape(self.script.text[self.words_start :])
            said = html.escape(self.said(opening, name, words), quote=False)
            self.script.text = self.script.text[: self.words_start] + said
            marker = self.script.text[self.words_start - 1]
            self.script.openings[marker] = replace(self.script.openings[marker], typed=self.script.said(words))
        self.script.open(self.manner, opens_sentence=name == "s")
        if name == "p":
            self.script.text += "\n\n"

    def said(self, tag: re.Match[str], name: str, words: str) -> str:
        """What is read for the words inside a <sub>, a <phoneme> or a <say-as>."""
        values = _attributes(tag)
        if name == "sub":
            return self.required(tag, values, "alias")
        if not words.strip():
            raise self.error(tag, "holds no words. Put the written form inside it")
        if name == "say-as":
            kind = self.required(tag, values, "interpret-as").lower()
            if said := self.language.say_as(words.strip(), kind, values.get("format", "").lower()):
                return words.replace(words.strip(), said)
            self.script.notes.append(f"“{words.strip()[:40]}” cannot be said as {kind}, so it is read as usual.")
        return words

    def sounds(self, tag: re.Match[str], values: dict[str, str]) -> str | None:
        sounds = self.required(tag, values, "ph")
        alphabet = values.get("alphabet", "ipa")
        if alphabet.lower() == "ipa" or not sounds.isascii():
            return sounds
        self.script.notes.append(f"The alphabet {alphabet} is not supported, so its words are read as usual. Use IPA.")
        return None

    def required(self, tag: re.Match[str], values: dict[str, str], attribute: str) -> str:
        if not values.get(attribute):
            raise self.error(tag, f'lacks its {attribute}. Add {attribute}="..."')
        return values[attribute]

    def error(self, tag: re.Match[str], fault: str) -> StudioError:
        line = self.text.count("\n", 0, tag.start()) + 1
        return StudioError(f"In the SSML on line {line}, {tag[0][:60]} {fault}.")


def _space_or_paragraph(gap: re.Match[str]) -> str:
    return "\n\n" if gap[0].count("\n") > 1 else " "


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    pairs = re.findall(_ATTRIBUTE, tag["attributes"])
    return {name.lower(): html.unescape("".join(quoted)).strip() for name, *quoted in pairs}
