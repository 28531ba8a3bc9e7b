"""Money, measures, and scales such as 9m. These rules say the unit, and mostly leave the figures to later ones."""

import re

from studio.text.english.normalize.abbreviations import full_stop
from studio.text.english.normalize.nouns import counted_noun, describes_noun
from studio.text.english.normalize.numbers import NUMBER, cardinal, number
from studio.text.english.wordlists import CLASS_OF
from studio.text.rules import Match, Rule, after, any_of, before, table, word_set

# A name is singular/plural, or just the singular where the plural adds an s.
CURRENCIES = table("""$=dollar, US$=US dollar, US $=US dollar, USD=US dollar, C$=Canadian dollar, CA$=Canadian dollar,
    CAD=Canadian dollar, A$=Australian dollar, AU$=Australian dollar, AUD=Australian dollar, NZ$=New Zealand dollar,
    HK$=Hong Kong dollar, R$=real/reais, €=euro, EUR=euro, £=pound, GBP=pound, ¥=yen/yen, JPY=yen/yen, CNY=yuan/yuan,
    ₹=rupee, INR=rupee, Rs=rupee, Rs.=rupee, ₩=won/won, ₽=ruble, ₺=lira/lira, ₪=shekel, ₱=peso, ₦=naira/naira,
    CHF=Swiss franc, ₿=bitcoin/bitcoin, BTC=bitcoin/bitcoin, ¢=cent""")
_CENTS = {"dollar": "cent", "euro": "cent", "pound": "penny/pence"}
_SCALES = table("k=thousand, m=million, mm=million, mn=million, b=billion, bn=billion, t=trillion, tn=trillion")
_UNITS = table("""km=kilometer, m=meter, cm=centimeter, mm=millimeter, μm=micrometer, nm=nanometer, mi=mile, yd=yard,
    ft=foot/feet, in=inch/inches, ha=hectare, kg=kilogram, Kg=kilogram, KG=kilogram, KM=kilometer, g=gram, mg=milligram,
    μg=microgram, mcg=microgram, lb=pound, lbs=pound, oz=ounce, fl oz=fluid ounce, fl. oz=fluid ounce, L=liter, l=liter,
    ml=milliliter, mL=milliliter, dL=deciliter, gal=gallon, qt=quart, tsp=teaspoon, tbsp=tablespoon, Tbsp=tablespoon,
    s=second, sec=second, secs=second, ms=millisecond, μs=microsecond, ns=nanosecond, min=minute, mins=minute, h=hour,
    hr=hour, hrs=hour, wk=week, wks=week, mo=month, yr=year, yrs=year, Hz=hertz/hertz, kHz=kilohertz/kilohertz,
    MHz=megahertz/megahertz, GHz=gigahertz/gigahertz, kB=kilobyte, KB=kilobyte, kb=kilobyte, MB=megabyte, mb=megabyte,
    GB=gigabyte, gb=gigabyte, TB=terabyte, PB=petabyte, KiB=kibibyte, MiB=mebibyte, GiB=gibibyte,
    Mb=megabit, Gb=gigabit, mbps=megabit per second, gbps=gigabit per second, cc=cubic centimeter, kwh=kilowatt hour,
    W=watt, mW=milliwatt, kW=kilowatt, MW=megawatt, GW=gigawatt, Wh=watt hour, kWh=kilowatt hour, MWh=megawatt hour,
    V=volt, mV=millivolt, kV=kilovolt, mA=milliamp, mAh=milliamp hour, Ω=ohm, kΩ=kilo-ohm, μF=microfarad, dB=decibel,
    kJ=kilojoule, cal=calorie, kcal=kilocalorie, Pa=pascal, kPa=kilopascal, hPa=hectopascal, Nm=newton meter, mol=mole,
    mmol=millimole, hp=horsepower/horsepower, px=pixel, MP=megapixel, pt=point, pts=point, pcs=piece, °=degree,
    deg=degree, %=percent/percent, ‰=per mille/per mille, mph=mile per hour, MPH=mile per hour, kph=kilometer per hour,
    mpg=mile per gallon, rpm=revolution per minute, bpm=beat per minute, fps=frame per second, ppm=part per million,
    psi=pound per square inch, kbps=kilobit per second, Mbps=megabit per second, Gbps=gigabit per second,
    °C=degree Celsius/degrees Celsius, ° C=degree Celsius/degrees Celsius, °c=degree Celsius/degrees Celsius,
    °F=degree Fahrenheit/degrees Fahrenheit, ° F=degree Fahrenheit/degrees Fahrenheit, °N=degree north/degrees north,
    °S=degree south/degrees south, °E=degree east/degrees east, °W=degree west/degrees west,
    mmHg=millimeter of mercury/millimeters of mercury""")
_PERIODS = "second|minute|hour|day|night|week|month|year|person|head|unit|share|user|gallon|liter|pound|barrel|d"
_UNIT = any_of(_UNITS)
_CURRENCY = any_of(CURRENCIES)
_PER = rf"(?:/(?P<per>{_UNIT}|{_PERIODS})(?P<per_power>\^?[23])?(?!\w))?"
_SCALE = rf"(?i: ?(?:thousand|[mb]illion|trillion|bn|mn)\b|{any_of(_SCALES)}\b| [kmb]\b(?![-'&.]\w))"
_AMOUNT = rf"(?P<amount>{NUMBER})(?P<scale>{_SCALE})?"

# Things whose length is given far more often than they are counted in millions.
_LONG_THINGS = word_set("""waves swells cables ropes cords poles pipes planks beams rolls walls fences cliffs towers
    masts tunnels bridges pools lanes lengths laps intervals increments sections segments strips gaps drops dives depths
    heights races hurdles sprints heats finals events medals titles champions runners sprinters swimmers records relays
    runs yachts boats ladders ceilings blades dishes telescopes contours""")
_OF_MILLIONS = (
    r"(?i)\b(?:population|audience|revenues?|sales|profits?|budget|worth|followers|subscribers|users|turnover|"
    r"unemployment|sold|earned|costs?|paid)(?: \w+){0,2} $"
)


def _name(entry: str, single: bool) -> str:
    """The singular or the plural of an entry in the tables above."""
    singular, _, plural = entry.partition("/")
    if single:
        return singular
    head, per, rest = singular.partition(" per ")
    return plural or f"{head}s{per}{rest}"


def _per(found: Match) -> str:
    if not found["per"]:
        return ""
    unit = "day" if found["per"] == "d" else found["per"]
    name = _name(_UNITS.get(unit, unit), single=True)
    return " per " + _raised(name, found["per_power"])


def _raised(name: str, power: str | None) -> str:
    if not power:
        return name
    if name.startswith("second"):
        return name + " squared"
    return f"square {name}" if power.endswith("2") else f"cubic {name}"


def _scaled(amount: str, scale: str | None) -> str:
    scale = (scale or "").strip().lower()
    return f"{number(amount)} {_SCALES.get(scale, scale)}".strip()


def _with_cents(amount: str, entry: str, adjective: bool) -> str:
    whole, _, decimals = amount.partition(".")
    cents = _CENTS.get(entry.split()[-1])
    count = int(decimals[:2].ljust(2, "0"))
    if not cents or len(decimals) > 2:
        return f"{number(amount)} {_name(entry, single=adjective)}"
    said = []
    if whole.strip("0"):
        said.append(f"{number(whole)} {_name(entry, single=whole == '1' or adjective)}")
    if count or not said:
        said.append(f"{cardinal(count)} {_name(cents, single=count == 1 or adjective)}")
    return " and ".join(said)


def _money(found: Match) -> str:
    parts = found.groupdict()
    entry = CURRENCIES[found["currency"]]
    amount = parts["amount"]
    adjective = describes_noun(found)
    amounts = [figures.removesuffix(".00") or "0" for figures in (amount, parts.get("upper")) if figures]
    scales = [parts["scale"], parts.get("upper_scale")]
    if not any(scales) and any(re.search(r"\.\d\d?$", figures) for figures in amounts):
        return " to ".join(_with_cents(figures, entry, adjective) for figures in amounts) + _per(found)
    said = " to ".join(map(_scaled, amounts, scales))
    name = _name(entry, single=said == "one" or adjective)
    return f"{said} {name}{_per(found)}"


def _measure(found: Match) -> str:
    amount = found["amount"]
    if found["unit"] == "s" and found["gap"] == " " and re.fullmatch(r"(?:19|20)[1-9]0", amount):
        return amount + "s"  # a decade with a stray space
    if not _is_unit(found):
        return found[0]
    single = _is_one_or_less(amount, before(found)) or found["gap"] == "-" or describes_noun(found)
    name = _name(_UNITS[found["unit"]], single)
    power = found["power"] or {"sq": "2", "cu": "3"}.get(found["shape"])
    return f"{amount} {_raised(name, power)}{_per(found)}{full_stop(found)}"


def _is_one_or_less(amount: str, left: str) -> bool:
    if left.endswith("/"):  # the amount is a denominator
        return not re.search(r"\d[ -]\d+/$", left)  # 1/2 mile, but 2 1/2 miles
    return amount == "1"


def _is_unit(found: Match) -> bool:
    """After a figure, "in", "s", "W" and "L" are often something else."""
    unit = found["unit"]
    left = before(found)
    right = after(found)
    if unit == "in" and found["gap"]:
        return bool(found["shape"] or re.match(r"\. [a-z]", found["stop"] + right))
    if unit in ("W", "L") and found["gap"]:
        is_address = re.match(r" (?:[A-Z]|\d+(?:st|nd|rd|th))", right)
        return not is_address
    if unit == "s" and not found["gap"]:
        is_lasting = re.search(r"\b(?:for|in|after|every|wait|takes?|took|within|than|about|of) $", left)
        is_decade = re.fullmatch(r"\d{1,3}0", found["amount"]) and (len(found["amount"]) == 4 or not is_lasting)
        is_plural = re.search(r"(?:[A-Z]|\b[a-z])-$", left) or right.startswith(" of")  # F-16s
        return not (is_decade or is_plural)
    return True


def _height(found: Match) -> str:
    return f"{found[1]} foot {found[2]}"


def _inches(found: Match) -> str:
    if before(found).count('"') % 2:  # the end of a quotation
        return found[0]
    return f"{found[1]} {_name(_UNITS['in'], single=found[1] == '1' or describes_noun(found))}"


def _scale_or_unit(found: Match) -> str:
    """The m of 9m residents is a million, and that of 9m waves is a meter."""
    left = before(found)
    right = after(found)
    letters = found["scale"].lower()
    if re.search(rf"{_CURRENCY} ?(?:[\d.,]+[a-z]*[-–])?$", left):
        return found[0]  # money has its own rule
    noun = counted_noun(right, adjective=True)
    if letters in ("m", "k") and (noun in _LONG_THINGS or re.match(r" (?:run|race|walk)\b", right)):
        return f"{found['amount']}-m" if letters == "m" else f"{found['amount']} K"
    if re.search(r"(?:[Tt]he|'s) $", left) and re.fullmatch(r"(?:[1248]|15|30|50|10,?0)00m", found[0]):
        return found[0]  # a race
    is_millions = letters == "m" and not found["gap"] and re.search(_OF_MILLIONS, left)
    if len(letters) > 1 or is_millions or _is_count(found, noun):
        return f"{found['amount']} {_SCALES[letters]}"
    return found[0]


def _is_count(found: Match, noun: str) -> bool:
    """Whether a figure such as 9m says how many there are of the plural `noun`, which may be empty."""
    if re.match(r"-strong| of (?:them|us|whom)\b", after(found)):
        return True
    left = before(found)
    previous = re.findall(r"([A-Za-z]*) ?$", left)[0].lower()
    is_counted_already = previous in ("a", "an") or CLASS_OF.get(previous) == "number"  # two 5m cars
    is_label = re.search(r"(?i)\b(?:class|grade|room|flat|seat|figure|table|section|phase|stage|type|form) $", left)
    is_format = found[0] in ("2K", "4K", "8K") and not re.match("(?:follow|us|view|like|peop|subscr|word|step)", noun)
    return bool(noun) and not (is_counted_already or is_label or is_format)


RULES: list[Rule] = [
    (rf"(?<![\w)%])[-–](?=\.?\d|{_CURRENCY}\d)(?<!--)(?<!\d [-–])", " minus "),  # -5
    (r"(?<![\w$])([$€£])-(?=\d)", r" minus \1"),  # $-5
    # 1.250,50 €
    (r"(?<![\d.,])(\d{1,3}(?:\.\d{3}){0,4}),(\d\d)(?= ?€)", lambda found: f"{found[1].replace('.', ',')}.{found[2]}"),
    # $5, $5-10m, $5/hour
    (
        rf"(?:(?<![A-Za-z])|(?![A-Z]))(?<!\d)(?P<currency>{_CURRENCY}) ?{_AMOUNT}"
        rf"(?:(?:[-–]| – | - (?=\W))(?P=currency)?(?P<upper>{NUMBER})(?P<upper_scale>{_SCALE})?)?"
        rf"(?: (?:dollars|euros|pounds|USD)\b)?{_PER}",
        _money,
    ),
    # 8-14
    (
        r"(?:(?<=\d)|(?<=\d[%°])|(?<=\d[a-z]{2})|(?<=\d0s))(?:[-–]| – )(?=\d)(?![\d. ]{1,12}=)",
        " to ",
    ),
    (r"(?<=\d)([A-Za-z]|°[CF])[-–](?=[\d.]{1,12}\1\b)", r"\1 to "),  # 5m-10m
    (r"(?<=\d) - (?=\d)(?![\d. ]{1,12}=)", " to "),  # 8 - 14
    (rf"{_AMOUNT} ?(?P<currency>{_CURRENCY})(?!\w){_PER}", _money),  # 5 €
    (r"\b(\d)['′] ?(\d\d?)\b(?:\"|''|′′)?", _height),  # 5'11"
    (rf"({NUMBER})(?:′′|\"(?= [a-z]|[.,]?$))", _inches),  # a 27" screen
    (r"\b((?:at|to|is|was|about|around|minus) +\d{1,3}(?:\.\d)?) ?([CF])\b(?!-)", r"\1°\2"),  # about 20C
    (r"(?<=\d degrees )[CF]\b", lambda found: _UNITS["°" + found[0]].split()[-1]),  # 20 degrees C
    (r"(?<![\w.])([1-9]\d?)p\b(?!\.m)", r"\1 pence"),  # 50p
    (r"(?<=\d)′", " feet "),  # 6′
    (r"(?<=\d)[x×](?=\d)|(?<=\d) x (?=\d)", lambda found: "times" if "=" in after(found) else "by"),  # 3x4
    (r"(?<=\d[hm])(?=\d\d?[ms]\b)", " "),  # 1h30m
    (r"(?<=\dh )(\d\d?)m\b|\b(\d\d?)m(?= \d\d?s\b)", r"\1\2 min"),  # the minutes of 1h 30m
    # 80 km/h, 12 sq ft
    (
        rf"(?<![A-Za-z])(?P<amount>{NUMBER}(?: (?:thousand|[mb]illion|trillion)\b)?)"
        r"(?P<gap>[ -]?)(?:(?P<shape>sq|cu)\.? ?)?"
        rf"(?P<unit>{_UNIT})(?P<power>\^[23]|(?<=m)[23])?(?:(?<=[%°])|(?![\w&]|'[a-z]|-[A-Za-z]{{3,}}(?<!old)(?<!long)))"
        rf"{_PER}(?P<stop>(?:(?<=[a-z])\.(?= [A-Za-z]))?)",
        _measure,
    ),
    # 5k, 2.5M
    (rf"(?<![A-Za-z])({NUMBER})(k|M|bn|(?<=\.\d)[BK]|(?<=\d\d)K)\b", lambda found: _scaled(found[1], found[2])),
    # 3 times/day
    (rf"(?:(?<=\d)(?=/\w\w)|(?<=[a-z]{{3}}s)(?=/(?!ms|in|min|mo)\w\w)|(?<=\d [a-z]{{3}})(?=/\w\w)){_PER}", _per),
]
SCALE_RULES: list[Rule] = [
    (rf"(?<![A-Za-z])(?P<amount>{NUMBER})(?P<gap> ?)(?P<scale>[mbt]n|[mkM]|(?<! )[bKB])\b(?![/^'])", _scale_or_unit),
]
