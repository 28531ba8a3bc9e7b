"""The subset of SSML that steers a reading. Tags may stand in ordinary text, without <speak> around them."""

import html
import re
from dataclasses import replace

from studio.core.errors import StudioError
from studio.text import ssml_values
from studio.text.language import Language
from studio.text.languages import JAPANESE
from studio.text.markup import CODE, PROLOGUE
from studio.text.mentions import SSML_NAME, without_mentions
from studio.text.script import MARKERS, Manner, Script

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
_WITHIN_WORDS = ("b", "i", "u", "em", "strong", "span")  # HTML's, which part no words as SSML's other tags do

_ATTRIBUTE = r"""([\w:.-]++)\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)'|[“”]([^“”<]*+)[“”]|([^\s"'<>/]++))"""
_TAG = re.compile(
    rf"{CODE}|(?P<unsaid><!--.*?-->|{PROLOGUE}|<(?P<about>desc|metadata)\b.*?</(?P=about)>)"
    rf"|<!\[CDATA\[(?P<literal>.*?)\]\]>"
    rf"|<(?P<closes>/?)(?P<name>[a-z][\w:-]*+)(?P<attributes>(?:\s++{_ATTRIBUTE})*+)\s*+(?P<empty>/?)>"
    rf"|(?P<broken></?(?:{SSML_NAME}))",
    re.IGNORECASE | re.DOTALL,
)


def is_ssml(text: str) -> bool:
    return "<" in text and bool(re.search(f"(?i)</?(?:{SSML_NAME})", re.sub(f"(?s){CODE}", "", text)))


def parse(text: str, language: Language) -> Script:
    script = Script()
    text = without_mentions(re.sub(f"[{MARKERS}]", " ", text), script)
    return _Parser(text, language, script).run() if is_ssml(text) else replace(script, text=text)


class _Parser:
    def __init__(self, text: str, language: Language, script: Script) -> None:
        self.text = text
        self.language = language
        self.script = script
        self.open: list[tuple[re.Match[str], Manner]] = []  # each tag that is not closed yet, and the manner within
        self.begins = 0  # where the last opened tag's words begin in the script
        self.silence = 0.0
        self.parted = False  # a tag that is left out has come since the last words

    @property
    def manner(self) -> Manner:
        return self.open[-1][1] if self.open else Manner()

    def inside(self, *names: str) -> bool:
        return any(tag["name"].lower() in names for tag, _ in self.open)

    def run(self) -> Script:
        position = 0
        for tag in _TAG.finditer(self.text):
            self.add(self.text[position : tag.start()])
            position = tag.end()
            if tag["broken"]:
                raise self.error(tag, 'is not a whole tag. Write it like <break time="500ms"/>, with its quotes and >')
            if tag["name"]:
                self.take(tag)
            elif not tag["unsaid"]:
                self.add(tag[0] if tag["literal"] is None else html.escape(tag["literal"], quote=False))
            elif "<!ENTITY" in tag[0] and not tag[0].startswith("<!--"):
                self.refuse_entities(tag)
        self.add(self.text[position:])
        if self.open:
            raise self.error(self.open[-1][0], f"is never closed. Add </{self.open[-1][0]['name']}>")
        return self.script

    def refuse_entities(self, doctype: re.Match[str]) -> None:
        for name in re.findall(r"<!ENTITY\s+(\S+)", doctype[0]):
            if f"&{name};" in self.text:
                raise self.error(doctype, f"defines &{name};, which is not supported. Write its words in its place")

    def add(self, words: str) -> None:
        """In a whole SSML document a line break is only a space, but a blank line still ends a paragraph."""
        wrap = r"[^\S\n]*+\n(?:\s*\n)?[^\S\n]*+"
        if words and self.parted:
            self.parted = False
            last = re.sub(f"[{MARKERS}]", "", self.script.text[-20:])[-1:]
            if re.match(r"[\w.,;:?!)]\w", last + words[0]) and not re.search(JAPANESE, last + words[0]):
                words = " " + words
        in_document = self.inside("speak")
        self.script.text += re.sub(wrap, _space_or_paragraph, words) if in_document else words

    def take(self, tag: re.Match[str]) -> None:
        name = tag["name"].lower()
        is_html = name in ("p", "s") or (name == "sub" and not (tag["attributes"] or self.inside("sub")))
        is_foreign = ":" in name or name in ("audio", "lang", "lexicon") or (name == "mark" and tag["empty"])
        if (is_html or name not in _ATTRIBUTES) and not (is_foreign or self.inside("speak")):
            self.add(tag[0])
        elif name not in _ATTRIBUTES:
            self.script.notes.append(f"<{name}> is not supported, so only the words in it are read.")
            self.parted = self.parted or name not in _WITHIN_WORDS
        elif tag["closes"]:
            if name != "break":
                self.close(tag, name)
        elif self.inside(*_AROUND_WORDS):
            raise self.error(tag, f"is inside <{self.open[-1][0]['name']}>, which holds only words. Move it outside")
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
            seconds = ssml_values.pause(values)
            self.silence += seconds
            if self.silence > MAX_SILENCE:
                raise ValueError(f"brings the breaks to more than {MAX_SILENCE} seconds in all. Shorten them")
            self.script.open(manner, seconds)
            return
        if name in ("emphasis", "prosody"):
            manner = ssml_values.changed(manner, name, values, self.script.notes)
        elif name == "voice":
            manner = replace(manner, voice=values.get("name") or manner.voice)
        elif name in _AROUND_WORDS:
            manner = replace(manner, settled=True, sounds=self.sounds(tag, values) if name == "phoneme" else None)
        self.script.text += "\n\n" * (name == "p")
        self.script.open(manner, opens_sentence=name == "s")
        self.open.append((tag, manner))
        self.begins = len(self.script.text)
        if tag["empty"]:
            self.close(tag, name)

    def close(self, tag: re.Match[str], name: str) -> None:
        if not self.inside(name):
            raise self.error(tag, f"closes nothing. Remove it, or open it with <{name}>")
        opening = self.open.pop()[0]
        if opening["name"].lower() != name:
            raise self.error(opening, f"is still open at </{name}>. Add </{opening['name']}> before that")
        if name in _AROUND_WORDS:
            words = html.unescape(self.script.text[self.begins :])
            said = html.escape(self.said(opening, name, words), quote=False)
            self.script.text = self.script.text[: self.begins] + said
            marker = self.script.text[self.begins - 1]
            self.script.openings[marker] = replace(self.script.openings[marker], typed=self.script.said(words))
        self.script.open(self.manner, opens_sentence=name == "s")
        self.script.text += "\n\n" * (name == "p")

    def said(self, tag: re.Match[str], name: str, words: str) -> str:
        values = _attributes(tag)
        if name == "sub":
            return self.needed(tag, values, "alias")
        if not words.strip():
            raise self.error(tag, "holds no words. Put the written form inside it")
        if name == "say-as":
            kind = self.needed(tag, values, "interpret-as").lower()
            if said := self.language.say_as(words.strip(), kind, values.get("format", "").lower()):
                return words.replace(words.strip(), said)
            self.script.notes.append(f"“{words.strip()[:40]}” cannot be said as {kind}, so it is read as usual.")
        return words

    def sounds(self, tag: re.Match[str], values: dict[str, str]) -> str | None:
        sounds = self.needed(tag, values, "ph")
        alphabet = values.get("alphabet", "ipa")
        if alphabet.lower() == "ipa" or not sounds.isascii():
            return sounds
        self.script.notes.append(f"The alphabet {alphabet} is not supported, so its words are read as usual. Use IPA.")
        return None

    def needed(self, tag: re.Match[str], values: dict[str, str], attribute: str) -> str:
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
