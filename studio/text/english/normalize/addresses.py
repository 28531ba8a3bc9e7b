"""Street addresses, and web addresses, e-mail addresses and file names, which are read piece by piece."""

import re

from studio.text.english.normalize.letters import spell
from studio.text.english.normalize.numbers import code, label
from studio.text.english.wordlists import CLASS_OF
from studio.text.rules import Match, Rule, any_of, before, table, word_set

_COMPASS = table("N=North, S=South, E=East, W=West, NE=Northeast, NW=Northwest, SE=Southeast, SW=Southwest")
_STATES = table("""AL=Alabama, AK=Alaska, AZ=Arizona, AR=Arkansas, CA=California, CO=Colorado, CT=Connecticut,
    DE=Delaware, DC=DC, FL=Florida, GA=Georgia, HI=Hawaii, ID=Idaho, IL=Illinois, IN=Indiana, IA=Iowa, KS=Kansas,
    KY=Kentucky, LA=Louisiana, ME=Maine, MD=Maryland, MA=Massachusetts, MI=Michigan, MN=Minnesota, MS=Mississippi,
    MO=Missouri, MT=Montana, NE=Nebraska, NV=Nevada, NH=New Hampshire, NJ=New Jersey, NM=New Mexico, NY=New York,
    NC=North Carolina, ND=North Dakota, OH=Ohio, OK=Oklahoma, OR=Oregon, PA=Pennsylvania, PR=Puerto Rico,
    RI=Rhode Island, SC=South Carolina, SD=South Dakota, TN=Tennessee, TX=Texas, UT=Utah, VT=Vermont, VA=Virginia,
    WA=Washington, WV=West Virginia, WI=Wisconsin, WY=Wyoming""")
_ROAD = (
    r"(?:Street|St|st|Avenue|Ave|Road|Rd|Drive|Dr|Lane|Ln|Boulevard|Blvd|Way|Court|Ct|Place|Pl|Parkway|Pkwy|Highway|Hwy|"
    r"Expressway|Expy|Terrace|Circle|Square|Sq|Broadway)"
)
_POINT = r"(?:[NS]\.?[EW]|[NSEW])"
_STREET = (
    rf"(?<![\w.,$£€-])(?:(?P<house>\d{{1,5}}) )?(?:(?P<first>{_POINT})\.? )?"
    rf"(?P<name>(?:(?:[A-Z][a-z]+|\d{{1,3}}(?:st|nd|rd|th)) ){{1,3}}{_ROAD})\b"
    r"(?:\.?,? (?P<last>[NS]\.?[EW]|[NSEW](?![.\w]))\b)?"
)

MARK_NAMES = {
    ".": "dot", "/": "slash", "-": "dash", "_": "underscore", "@": "at", ":": "colon", "?": "question mark",
    "#": "hash", "~": "tilde", "\\": "backslash", ",": "comma", ";": "semicolon", "!": "exclamation mark",
}  # fmt: skip
_ENDINGS = """com org net edu gov io ai co uk de fr ca au eu dev app info biz tv txt pdf csv tsv json md py js html css
    png jpg jpeg gif wav mp3 mp4 zip doc docx xls xlsx exe yaml yml toml xml sh"""
_SAID_AS_WORDS = word_set("co me in it is to my of on go")
_TAIL = r"""[^\s<>"()\[\]]*[^\s<>"()\[\].,;:?!'*]"""
_HOST = r"(?<![\w.@-])(?:[A-Za-z\d_-]++\.){1,8}"


def _street(found: Match) -> str:
    house, first, name, last = found.group("house", "first", "name", "last")
    words = name.split()
    is_title = words[-1] in ("St", "Dr") and words[0].lower() in CLASS_OF
    is_numbered = house or name[0].isdigit()
    continues_name = not is_numbered and re.search(r"[A-Z][a-z]*\.? $", before(found))  # George W. Bush Highway
    if is_title or continues_name:
        return found[0]
    said = [label(house) if house else "", _compass_point(first), name, _compass_point(last)]
    return " ".join(filter(None, said))


def _compass_point(letters: str | None) -> str:
    return _COMPASS[letters.replace(".", "")] if letters else ""


def _state_and_zip_code(found: Match) -> str:
    return f"{_STATES[found[1]]}, {', '.join(map(code, found[2].split('-')))}"


def _web_piece(piece: str) -> str:
    if piece.isdigit():
        return label(piece) if len(piece) in (1, 2, 4) else code(piece)
    if piece.isalpha() and piece.isascii():
        is_spelled = piece.lower() == "edu" or (len(piece) <= 2 and piece.lower() not in _SAID_AS_WORDS)
        return spell(piece) if is_spelled else piece
    return MARK_NAMES.get(piece, piece)


def _web_address(found: Match) -> str:
    address = re.sub(r"(?i)^(?:https?://|mailto:)", "", found[0]).rstrip("/")
    return " ".join(map(_web_piece, re.findall(r"[A-Za-z]+|\d+|.", address)))


STREET_RULES: list[Rule] = [
    (_STREET, _street),  # 708 N 1st St
    # Austin, TX 78701
    (
        rf"(?:(?<=[a-z], )|(?<=[a-z] )(?!ID|OR|IN|OK))({any_of(_STATES)}),? (\d{{5}}(?:-\d{{4}})?)\b",
        _state_and_zip_code,
    ),
]
WEB_RULES: list[Rule] = [
    (rf"(?i)\b(?:(?:https?|ftp|file)://|www\.){_TAIL}", _web_address),  # https://example.org/faq
    (rf"(?<![\w.+&-])(?:mailto:)?[\w.+&-]++@[\w-]++(?:\.[\w-]++)++(?:/{_TAIL})?", _web_address),  # ann@example.org
    (rf"{_HOST}(?:{'|'.join(_ENDINGS.split())}|COM|ORG|NET)\b(?:[/:]{_TAIL})?", _web_address),  # example.org, notes.txt
    (rf"\b[A-Z]:\\{_TAIL}|(?<!\S)~?/[A-Za-z]++/{_TAIL}", _web_address),  # C:\Users, /usr/bin
    (r"(?<![\w.])\.(?=(?:NET|com|org|env|pdf|txt|csv|wav)\b)", " dot "),  # .NET
]
