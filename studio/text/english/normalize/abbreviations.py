"""Titles, shortened words and initials, and whether their full stop also ends the sentence."""

import re

from studio.text.english.normalize.letters import spell
from studio.text.english.wordlists import SENTENCE_OPENERS
from studio.text.rules import Match, Rule, after, any_of, before, table

# Never a word, so read with or without a full stop, in any case.
_LEADING = table("""mr=Mister, mrs=Missus, messrs=Messers, mme=Madame, mlle=Mademoiselle, prof=Professor, sgt=Sergeant,
    capt=Captain, cmdr=Commander, cpl=Corporal, pvt=Private, vs=versus, approx=approximately, viz=namely,
    attn=attention""")
_TRAILING = table("""etc=et cetera, jr=Junior, esq=Esquire, inc=Incorporated, ltd=Limited, corp=Corporation,
    bros=Brothers, blvd=Boulevard, hwy=Highway, expy=Expressway, pkwy=Parkway, dept=department, govt=government,
    univ=University, assn=Association, misc=miscellaneous, avg=average, qty=quantity, appt=appointment,
    intl=international, bldg=building, tbsp=tablespoon, tsp=teaspoon, yr=year, fwy=Freeway, pls=please, thx=thanks,
    feb=February, sept=September""")
# Also words or initialisms, so read only as the rule that uses them says.
_TITLES = table("""Ms=Miz, Mx=Mix, Gen=General, Col=Colonel, Lt=Lieutenant, Maj=Major, Adm=Admiral, Rev=Reverend,
    Hon=Honorable, Gov=Governor, Sen=Senator, Rep=Representative, Pres=President, Fr=Father, Mt=Mount, Ft=Fort,
    Det=Detective, Supt=Superintendent""")
_CAPITALISED = table("""Sr=Senior, Ave=Avenue, Rd=Road, Ln=Lane, Ct=Court, Pl=Place, Sq=Square, Co=Company,
    Jan=January, Apr=April, Aug=August, Sep=September, Oct=October, Nov=November, Dec=December, Calif=California""")
_BEFORE_NUMBERS = table("""no=number, nos=numbers, vol=volume, vols=volumes, ch=chapter, chap=chapter, fig=figure,
    figs=figures, p=page, pp=pages, sec=section, art=article, eq=equation, ext=extension, apt=apartment, ste=suite,
    rm=room, tel=telephone, ver=version, op=opus, ca=circa, c=circa, est=established, ref=reference, ed=edition,
    max=maximum, min=minimum, pt=part""")
_DAYS = table("""Mon=Monday, Tue=Tuesday, Tues=Tuesday, Wed=Wednesday, Thu=Thursday, Thur=Thursday, Thurs=Thursday,
    Fri=Friday, Sat=Saturday, Sun=Sunday""")
_PHRASES = table("""e.g.=for example, e.g=for example, eg.=for example, i.e.=that is, i.e=that is, ie.=that is,
    cf.=compare, w/o=without, w/=with, b/c=because, c/o=care of, n/a=not applicable, and/or=and or, 'n'=and,
    a.k.a.=also known as, incl.=including, excl.=excluding, esp.=especially, tl;dr=in short, 401(k)=four oh one kay,
    401k=four oh one kay, yoy=year over year, qoq=quarter over quarter""")
_DAY = rf"(?:{any_of(_DAYS)}|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)"
_ADDRESS_SO_FAR = r"(?:\d(?:st|nd|rd|th)|(?:\d|\b(?:on|at|down|along|off)) (?:[NSEW]\.? |[A-Z][a-z]+ )*[A-Z][a-z]+) $"
_STILL_A_DATE = rf"{_DAY}\b|(?:Eastern|Central|Mountain|Pacific)\b"


def full_stop(found: Match, *, names_follow: bool = False) -> str:
    """The full stop that a match ends in, if it closes the sentence too, and otherwise nothing.

    `names_follow` is for an abbreviation such as U.S., after which a capital need not open a sentence.
    """
    following = re.match(r"""["')]* ["'(]*([A-Z][a-z]+\b|[A-Z] )""", after(found))
    if not (found[0].endswith(".") and following):
        return ""
    if following[1].strip().lower() in SENTENCE_OPENERS:
        return "."
    return "" if names_follow or re.match(_STILL_A_DATE, following[1]) else "."


def _saint_or_street(found: Match) -> str:
    """St. and Dr. belong to the name before them if there is one, and otherwise to the name after."""
    is_st = found[1].lower() == "st"
    if _ends_road_name(found, is_st):
        return ("Street" if is_st else "Drive") + full_stop(found)
    return ("Saint" if is_st else "Doctor") + full_stop(found, names_follow=True)


def _ends_road_name(found: Match, is_st: bool) -> bool:
    left = before(found)
    right = after(found)
    following = re.match(r" ?([A-Z][a-z]*)", right)
    in_address = bool(re.search(_ADDRESS_SO_FAR, left))
    name_follows = following and (following[1].lower() not in SENTENCE_OPENERS or right[2:3] == ".")
    if name_follows:
        return in_address and not re.search(r"(?:Mount|Port|Fort|day) $", left)  # on Mount St. Helens
    if in_address or re.search(r"\b(?!(?:The|Our|My|Your|His|Her) )[A-Z][a-z]+ $", left):
        return True
    return is_st and not re.match(" ?[A-Za-z]", right)


def _initial(found: Match) -> str:
    """The J. of J. Smith is spelled, but the full stop of Plan B. ends a sentence."""
    labelled = re.search(
        r"(?i)\b(?:plan|vitamin|grade|option|type|section|appendix|an?|or|letter) $|[\d°] ?$", before(found)
    )
    if labelled or (found[1] == "I" and not re.search(r"[A-Z][a-z]*\.? $", before(found))):
        return found[0]
    return spell(found[1]) + full_stop(found, names_follow=True)


def _dotted(found: Match) -> str:
    """Letters with full stops between them, as in U.S. and p.m."""
    letters = found[0].replace(".", "")
    if letters.lower() in ("am", "pm") and re.search(r"\d ?$", before(found)):
        return letters + full_stop(found)
    return spell(letters) + full_stop(found, names_follow=letters.lower() not in ("am", "pm", "bc", "phd"))


def _before_number(found: Match) -> str:
    if re.search(r"\b(?:said|says?|or) $", before(found)):  # She said no. 12 others agreed.
        return found[0]
    return _BEFORE_NUMBERS[found[1].lower()]


def _day(name: str) -> str:
    return _DAYS.get(name, name)


RULES: list[Rule] = [
    (rf"(?i)(?<![\w./]){any_of(_PHRASES)}(?:(?<=[/'])|(?!\w))", lambda found: _PHRASES[found[0].lower()]),  # e.g., w/o
    (r"(?i)\bet al\b\.?", lambda found: "and others" + full_stop(found)),
    # Ph.D., U.S.A.
    (r"(?<![\w.])(?:Ph\.D\b\.?|[A-Z](?:\.[A-Z]\b){1,9}\.?|(?:[a-z]\.){2,9}(?:[a-z]\b)?(?!\w))", _dotted),
    (r"(?<![A-Za-z.])[ap]\.m\b\.?|(?<=\d)[AP]\.M\b\.?", _dotted),  # 9 a.m
    (rf"(?i)\b({any_of(_LEADING)})\b\.?", lambda found: _LEADING[found[1].lower()]),  # Mr, Prof.
    (rf"\b({any_of(_TITLES)})(?:\. ?|(?<=M[stx]) |(?<=Lt) )(?=[A-Z])", lambda found: _TITLES[found[1]]),  # Gen. Lee
    # St. Paul, Elm St.
    (r"(?<![\w'])(St|Dr|ST(?=\.)|DR(?=[. ]+[A-Za-z])|st(?=\.)|(?<=\d(?:st|nd|rd|th) )st|dr)\b\.?", _saint_or_street),
    (r"(?<=[a-z] )v\.(?= [A-Z])", "versus"),  # Roe v. Wade
    (rf"(?i)(?<![\w'°])(?<!\d )({any_of(_BEFORE_NUMBERS)})\. ?(?=\d)", _before_number),  # No. 5
    # etc., Inc.
    (
        rf"(?i)(?<!\d )\b({any_of(_TRAILING)})\b\.?",
        lambda found: _TRAILING[found[1].lower()] + full_stop(found, names_follow=found[1] in ("Jr", "Bros")),
    ),
    (r"(?<=\d )etc\b\.?", lambda found: "et cetera" + full_stop(found)),  # 1, 2 etc.
    # Ave., Oct.
    (
        rf"\b({any_of(_CAPITALISED)})(?:(?<!Jan)\.|\.(?= \d)|(?<!Co)(?<!Jan)\b(?![-']| Maria))",
        lambda found: _CAPITALISED[found[1]] + full_stop(found),
    ),
    (rf"\b({_DAY})\.? ?[-–] ?({_DAY})\b", lambda found: f"{_day(found[1])} to {_day(found[2])}"),  # Mon-Fri
    # Sat, 3 May
    (
        rf"\b({any_of(_DAYS)})\b(?:\.?(?=,? (?:\d|(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\w*\.? \d))|"
        r"(?<!Sun)(?<!Sat)(?<!Wed)(?<!Mon)(?:\.(?= [a-z]))?|\.(?= [a-z]))",
        lambda found: _day(found[1]),
    ),
    (r"(?<![\w'.&/-])([A-Z])\.(?= ?[A-Z]| [a-z])", _initial),  # J. Smith
]
