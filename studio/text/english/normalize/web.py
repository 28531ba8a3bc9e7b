"""Web addresses, e-mail addresses and file names, read piece by piece."""

import re

from studio.text.english.normalize.letters import spell
from studio.text.english.normalize.numbers import code, label
from studio.text.rules import Match, Rule, word_set

MARK_NAMES = {
    **{".": "dot", "/": "slash", "-": "dash", "_": "underscore", "@": "at", ":": "colon", "?": "question mark"},
    **{"#": "hash", "~": "tilde", "\\": "backslash", ",": "comma", ";": "semicolon", "!": "exclamation mark"},
}
_ENDINGS = """com org net edu gov io ai co uk de fr ca au eu dev app info biz tv txt pdf csv tsv json md py js html css
    png jpg jpeg gif wav mp3 mp4 zip doc docx xls xlsx exe yaml yml toml xml sh"""
_SAID_AS_WORDS = word_set("co me in it is to my of on go")
_TAIL = r"""[^\s<>"()\[\]]*[^\s<>"()\[\].,;:?!'*]"""
_HOST = r"(?<![\w.@-])(?:[A-Za-z\d_-]++\.){1,8}"


def _piece(piece: str) -> str:
    if piece.isdigit():
        return label(piece) if len(piece) in (1, 2, 4) else code(piece)
    if piece.isalpha() and piece.isascii():
        is_spelled = piece.lower() == "edu" or (len(piece) <= 2 and piece.lower() not in _SAID_AS_WORDS)
        return spell(piece) if is_spelled else piece
    return MARK_NAMES.get(piece, piece)


def _address(found: Match) -> str:
    address = re.sub(r"(?i)^(?:https?://|mailto:)", "", found[0]).rstrip("/")
    return " ".join(map(_piece, re.findall(r"[A-Za-z]+|\d+|.", address)))


RULES: list[Rule] = [
    (rf"(?i)\b(?:(?:https?|ftp|file)://|www\.){_TAIL}", _address),
    (rf"(?<![\w.+&-])(?:mailto:)?[\w.+&-]++@[\w-]++(?:\.[\w-]++)++(?:/{_TAIL})?", _address),
    (rf"{_HOST}(?:{'|'.join(_ENDINGS.split())}|COM|ORG|NET)\b(?:[/:]{_TAIL})?", _address),
    (rf"\b[A-Z]:\\{_TAIL}|(?<!\S)~?/[A-Za-z]++/{_TAIL}", _address),
    (r"(?<![\w.])\.(?=(?:NET|com|org|env|pdf|txt|csv|wav)\b)", " dot "),
]
