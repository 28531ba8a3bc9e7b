"""Street addresses: the house number, the points of the compass, the state and the ZIP code."""

import re

from studio.text.english.normalize.numbers import code, label
from studio.text.english.wordlists import CLASS_OF
from studio.text.rules import Match, Rule, any_of, before, table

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


def _street(found: Match) -> str:
    house, first, name, last = found.group("house", "first", "name", "last")
    words = name.split()
    is_title = words[-1] in ("St", "Dr") and words[0].lower() in CLASS_OF
    if is_title or not (house or name[0].isdigit() or not re.search(r"[A-Z][a-z]*\.? $", before(found))):
        return found[0]  # George W. Bush Highway
    points = [_COMPASS[point.replace(".", "")] if point else "" for point in (first, last)]
    return " ".join(filter(None, [house and label(house), points[0], name, points[1]]))


def _state(found: Match) -> str:
    return f"{_STATES[found[1]]}, {', '.join(map(code, found[2].split('-')))}"


RULES: list[Rule] = [
    (_STREET, _street),
    (rf"(?:(?<=[a-z], )|(?<=[a-z] )(?!ID|OR|IN|OK))({any_of(_STATES)}),? (\d{{5}}(?:-\d{{4}})?)\b", _state),
]
