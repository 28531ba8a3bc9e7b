"""Money and measures. These rules say the currency or unit and leave the figures to the later ones."""

import re

from studio.text.english.normalize.abbreviations import full_stop
from studio.text.english.normalize.nouns import describes_noun
from studio.text.english.normalize.numbers import NUMBER, cardinal, number
from studio.text.rules import Match, Rule, after, any_of, before, table

# A name is singular/plural, or just the singular where the plural adds an s.
CURRENCIES = table("""$=dollar, US$=US dollar, US $=US dollar, USD=US dollar, C$=Canadian dollar, CA$=Canadian dollar,
    CAD=Canadian dollar, A$=Australian dollar, AU$=Australian dollar, AUD=Australian dollar, NZ$=New Zealand dollar,
    HK$=Hong Kong dollar, R$=real/reais, €=euro, EUR=euro, £=pound, GBP=pound, ¥=yen/yen, JPY=yen/yen, CNY=yuan/yuan,
    ₹=rupee, INR=rupee, Rs=rupee, Rs.=rupee, ₩=won/won, ₽=ruble, ₺=lira/lira, ₪=shekel, ₱=peso, ₦=naira/naira,
    CHF=Swiss franc, ₿=bitcoin/bitcoin, BTC=bitcoin/bitcoin, ¢=cent""")
_CENTS = {"dollar": "cent", "euro": "cent", "pound": "penny/pence"}
SCALES = table("k=thousand, m=million, mm=million, mn=million, b=billion, bn=billion, t=trillion, tn=trillion")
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
_SCALE = rf"(?i: ?(?:thousand|[mb]illion|trillion|bn|mn)\b|{any_of(SCALES)}\b| [kmb]\b(?![-'&.]\w))"
_AMOUNT = rf"(?P<amount>{NUMBER})(?P<scale>{_SCALE})?"


def _name(entry: str, single: bool) -> str:
    singular, _, plural = entry.partition("/")
    head, per, rest = singular.partition(" per ")
    return singular if single else plural or f"{head}s{per}{rest}"


def _per(found: Match) -> str:
    if not found["per"]:
        return ""
    name = _name(_UNITS.get(found["per"], "day" if found["per"] == "d" else found["per"]), True)
    return " per " + _raised(name, found["per_power"])


def _raised(name: str, power: str | None) -> str:
    if power and name.startswith("second"):
        return name + " squared"
    return {"2": "square ", "3": "cubic "}.get((power or " ")[-1], "") + name


def _scaled(amount: str, scale: str | None) -> str:
    scale = (scale or "").strip().lower()
    return f"{number(amount)} {SCALES.get(scale, scale)}".strip()


def _with_cents(amount: str, entry: str, adjective: bool) -> str:
    whole, _, decimals = amount.partition(".")
    cents = _CENTS.get(entry.split()[-1])
    count = int(decimals[:2].ljust(2, "0"))
    if not cents or len(decimals) > 2:
        return f"{number(amount)} {_name(entry, adjective)}"
    said = [f"{number(whole)} {_name(entry, whole == '1' or adjective)}"] if whole.strip("0") else []
    if count or not said:
        said.append(f"{cardinal(count)} {_name(cents, count == 1 or adjective)}")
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
    said = [*map(_scaled, amounts, scales)]
    return f"{' to '.join(said)} {_name(entry, said == ['one'] or adjective)}{_per(found)}"


def _measure(found: Match) -> str:
    unit = found["unit"]
    amount = found["amount"]
    left = before(found)
    if unit == "in" and found["gap"] and not (found["shape"] or re.match(r"\. [a-z]", found["stop"] + after(found))):
        return found[0]
    if unit == "s" and found["gap"] == " " and re.fullmatch(r"(?:19|20)[1-9]0", amount):
        return amount + "s"
    if unit == "s" and not found["gap"] and re.fullmatch(r"\d{1,3}0", amount):
        lasting = re.search(r"\b(?:for|in|after|every|wait|takes?|took|within|than|about|of) $", left)
        if len(amount) == 4 or not lasting:
            return found[0]  # a decade
    if unit == "s" and (re.search(r"(?:[A-Z]|\b[a-z])-$", left) or after(found).startswith(" of")) and not found["gap"]:
        return found[0]  # a plural
    if unit in ("W", "L") and found["gap"] and re.match(r" (?:[A-Z]|\d+(?:st|nd|rd|th))", after(found)):
        return found[0]  # an address
    is_part = left.endswith("/") and not re.search(r"\d[ -]\d+/$", left)
    single = (amount == "1" and not left.endswith("/")) or is_part or found["gap"] == "-" or describes_noun(found)
    power = found["power"] or {"sq": "2", "cu": "3"}.get(found["shape"])
    return f"{amount} {_raised(_name(_UNITS[unit], single), power)}{_per(found)}{full_stop(found)}"


def _height(found: Match) -> str:
    return f"{found[1]} foot {found[2]}"


def _inches(found: Match) -> str:
    if before(found).count('"') % 2:  # the end of a quotation
        return found[0]
    return f"{found[1]} {_name(_UNITS['in'], found[1] == '1' or describes_noun(found))}"


RULES: list[Rule] = [
    (rf"(?<![\w)%])[-–](?=\.?\d|{_CURRENCY}\d)(?<!--)(?<!\d [-–])", " minus "),
    (r"(?<![\w$])([$€£])-(?=\d)", r" minus \1"),
    (r"(?<![\d.,])(\d{1,3}(?:\.\d{3}){0,4}),(\d\d)(?= ?€)", lambda found: f"{found[1].replace('.', ',')}.{found[2]}"),
    (
        rf"(?:(?<![A-Za-z])|(?![A-Z]))(?<!\d)(?P<currency>{_CURRENCY}) ?{_AMOUNT}"
        rf"(?:(?:[-–]| – | - (?=\W))(?P=currency)?(?P<upper>{NUMBER})(?P<upper_scale>{_SCALE})?)?"
        rf"(?: (?:dollars|euros|pounds|USD)\b)?{_PER}",
        _money,
    ),
    (
        r"(?:(?<=\d)|(?<=\d[%°])|(?<=\d[a-z]{2})|(?<=\d0s))(?:[-–]| – )(?=\d)(?![\d. ]{1,12}=)",
        " to ",
    ),
    (r"(?<=\d)([A-Za-z]|°[CF])[-–](?=[\d.]{1,12}\1\b)", r"\1 to "),
    (r"(?<=\d) - (?=\d)(?![\d. ]{1,12}=)", " to "),
    (rf"{_AMOUNT} ?(?P<currency>{_CURRENCY})(?!\w){_PER}", _money),
    (r"\b(\d)['′] ?(\d\d?)\b(?:\"|''|′′)?", _height),
    (rf"({NUMBER})(?:′′|\"(?= [a-z]|[.,]?$))", _inches),
    (r"\b((?:at|to|is|was|about|around|minus) +\d{1,3}(?:\.\d)?) ?([CF])\b(?!-)", r"\1°\2"),
    (r"(?<=\d degrees )[CF]\b", lambda found: _UNITS["°" + found[0]].split()[-1]),
    (r"(?<![\w.])([1-9]\d?)p\b(?!\.m)", r"\1 pence"),
    (r"(?<=\d)′", " feet "),
    (r"(?<=\d)[x×](?=\d)|(?<=\d) x (?=\d)", lambda found: "times" if "=" in after(found) else "by"),
    (r"(?<=\d[hm])(?=\d\d?[ms]\b)", " "),
    (r"(?<=\dh )(\d\d?)m\b|\b(\d\d?)m(?= \d\d?s\b)", r"\1\2 min"),
    (
        rf"(?<![A-Za-z])(?P<amount>{NUMBER}(?: (?:thousand|[mb]illion|trillion)\b)?)"
        r"(?P<gap>[ -]?)(?:(?P<shape>sq|cu)\.? ?)?"
        rf"(?P<unit>{_UNIT})(?P<power>\^[23]|(?<=m)[23])?(?:(?<=[%°])|(?![\w&]|'[a-z]|-[A-Za-z]{{3,}}(?<!old)(?<!long)))"
        rf"{_PER}(?P<stop>(?:(?<=[a-z])\.(?= [A-Za-z]))?)",
        _measure,
    ),
    (rf"(?<![A-Za-z])({NUMBER})(k|M|bn|(?<=\.\d)[BK]|(?<=\d\d)K)\b", lambda found: _scaled(found[1], found[2])),
    (rf"(?:(?<=\d)(?=/\w\w)|(?<=[a-z]{{3}}s)(?=/(?!ms|in|min|mo)\w\w)|(?<=\d [a-z]{{3}})(?=/\w\w)){_PER}", _per),
]
