"""SSML's tags where prose only speaks of them, as in "Use the <voice> tag." They are read, and steer nothing."""

import re

from studio.text.markup import CODE
from studio.text.script import Script

SSML_NAME = r"(?:speak|break|emphasis|prosody|voice|phoneme|say-as)(?![\w:@.-])|sub\s++alias"
_TAG = rf"(?is){CODE}|<(?P<closes>/?)(?P<name>{SSML_NAME})(?P<rest>[^<>]*+)>(?P<pair> and </(?P=name)>(?= tags))?"
_DETERMINER = r"""(?i)\b(?:the|an?|each|every|this|that|any|no|SSML(?:'s)?) ["'“‘]?$"""
_NOUN = r"""(?i)["'”’]? (?:tag|element)s?\b| ?(?:タグ|要素)"""


def without_mentions(text: str, script: Script) -> str:
    """The brackets of each such tag become stand-ins. In a whole <speak> document, every tag is meant."""
    if "<" not in text:
        return text
    closed = {name.lower() for name in re.findall(r"</([\w-]++)\s*+>", re.sub(f"(?s){CODE}", "", text))}
    if "speak" in closed and text.lstrip("\ufeff \t\r\n").startswith("<"):
        return text

    def replace(tag: re.Match[str]) -> str:
        if tag["name"] and _is_mention(tag, closed):
            return re.sub("[<>]", lambda bracket: script.stand_in(bracket[0], bracket[0]), tag[0])
        return tag[0]

    return re.sub(_TAG, replace, text)


def _is_mention(tag: re.Match[str], closed: set[str]) -> bool:
    name = tag["name"].split()[0].lower()
    left = tag.string[max(0, tag.start() - 12) : tag.start()]
    right = tag.string[tag.end() : tag.end() + 12]
    is_pointed_at = bool(re.search(_DETERMINER, left))
    is_named = bool(re.match(_NOUN, right))
    if tag["pair"] or (is_pointed_at and is_named and (tag["closes"] or name not in closed)):
        return True
    if tag["rest"] or name in closed:
        return False
    if is_named or name == "break":  # a bare <break> is a pause
        return is_named
    if re.match(r"\w", right):  # it is set against the words that it was meant to steer
        return False
    if name == "speak":
        return bool(left.strip())
    return is_pointed_at or name != "emphasis"  # the others do nothing without an attribute
