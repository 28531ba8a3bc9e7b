"""Figures and symbols that OpenJTalk would pass over or misread. Plain numbers and their counters it reads itself."""

from studio.text.japanese.characters import KANA, KANJI, has_words
from studio.text.rules import Match, Rule, any_of, rewrite
from studio.text.traced import Traced

_NUMBER = r"\d{1,24}(?:,\d{3}){0,8}(?:\.\d{1,24})?"
_MONTH = r"(1[0-2]|0?[1-9])"
_DAY = r"(3[01]|[12]\d|0?[1-9])"
_ALONE = r"(?<![\d/.:-])"
_ENDS = r"(?![\d/]|[.:-]\d)"
_CURRENCIES = {"¥": "円", "\\": "円", "$": "ドル", "€": "ユーロ", "£": "ポンド", "₩": "ウォン"}  # Shift-JIS has ¥ as \
_UNITS = {
    "km/h": "キロ毎時", "m/s": "メートル毎秒", "km2": "平方キロメートル", "cm2": "平方センチメートル",
    "m2": "平方メートル", "m3": "立方メートル",
}  # fmt: skip
_SYMBOLS = {
    "°C": "度", "°F": "度エフ", "°": "度", "+": "プラス", "±": "プラスマイナス",
    "×": "かける", "÷": "わる", "=": "イコール", "≠": "ノットイコール", "&": "アンド", "@": "アット", "√": "ルート",
    "∞": "無限大", "〒": "郵便番号", "(株)": "株式会社", "(有)": "有限会社",
}  # fmt: skip
_IN_ADDRESS = {
    ":": "コロン",
    ".": "ドット",
    "/": "スラッシュ",
    "-": "ハイフン",
    "_": "アンダーバー",
}


def _counted(counters: str, found: Match) -> str:
    """Each group of the match with its counter, as in 3月5日."""
    return "".join(f"{int(n)}{counter}" for n, counter in zip(found.groups(), counters, strict=True))


def _time(found: Match) -> str:
    hours, minutes, seconds = (int(n or 0) for n in found.groups())
    said = f"{hours}時"
    if minutes:
        said += f"{minutes}分"
    if seconds:
        said += f"{seconds}秒"
    return said


def _fraction(found: Match) -> str:
    top, bottom = found.groups()
    return f"{bottom}分の{top}" if int(top) < int(bottom) else found[0]


def _lap_time(found: Match) -> str:
    """Only seconds have decimals, so 1:05.08 is no time of day."""
    hours, minutes, seconds, decimals = found.groups()
    return (f"{int(hours)}時間" if hours else "") + f"{int(minutes)}分{int(seconds)}{decimals}秒"


def _address(found: Match) -> str:
    return rewrite(found[0], [(any_of(_IN_ADDRESS), lambda mark: _IN_ADDRESS[mark[0]])])


_FIGURES: list[Rule] = [
    (r"(?a)(?<![\w.@/-])(?:https?://|www\.|[\w.-]{1,64}@)[\w./-]*\w", _address),
    (rf"{_ALONE}(\d{{4}})[/.-]{_MONTH}[/.-]{_DAY}{_ENDS}", lambda date: _counted("年月日", date)),
    (rf"{_ALONE}{_MONTH}/{_DAY}(?=\([月火水木金土日]|から|まで|には|~| \d\d?:)", lambda date: _counted("月日", date)),
    (rf"(?<=日~){_MONTH}/{_DAY}{_ENDS}", lambda date: _counted("月日", date)),
    (rf"{_ALONE}([1-9])/([2-9]|10+){_ENDS}", _fraction),
    (rf"{_ALONE}{_MONTH}/{_DAY}{_ENDS}", lambda date: _counted("月日", date)),
    (r"(?<![\d:])(?:(\d\d?):)?(\d\d?):([0-5]\d)(\.\d+)秒?", _lap_time),
    (r"(?<![\d:])([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?(?![\d:])", _time),
    (r"(?<=\d):(?=\d)", "対"),
    (r"(?<![\dA-Za-z.])\.(?=0\d)|(?<=[率はが])\.(?=\d)", "0."),  # a decimal without its zero, and no full stop
    (r"(?<![\d.])0(?=\d[月日時分秒])", ""),
    (rf"({any_of(_CURRENCIES)}) ?({_NUMBER}[万億兆]?)", lambda price: price[2] + _CURRENCIES[price[1]]),
    (rf"(?<=[\d%{KANJI}A-Za-z)])~(?=[\d{KANJI}A-Za-z-])|(?<=[\d円時分日])~|(?<=[ァ-ヺー])~(?=\d)", "から"),
    (r"(?<=\d) ?- ?(?=\d{1,24} ?=)", "ひく"),
    (r"(?<![\dA-Za-z年月日時分])-(?=\d)", "マイナス"),
    ("(?<![〇一二三四五六七八九十])〇+(?![〇一二三四五六七八九十])", lambda blanks: "マル" * len(blanks[0])),
    (r"\bNo\. ?(?=\d)", "ナンバー"),
    (r"(?<=[ァ-ヺー])=(?=[ァ-ヺ])", "・"),  # in a foreign name
    (rf"(?<=\d) ?({any_of(_UNITS)})(?![\dA-Za-z])", lambda unit: _UNITS[unit[1]]),
    (any_of(_SYMBOLS), lambda symbol: _SYMBOLS[symbol[0]]),
]
_MARKS: list[Rule] = [
    (f"(?<=[{KANA}])~+", "ー"),
    (r"(?<![A-Za-z])(?:[A-Z]\.){2,}", lambda initials: initials[0].replace(".", "")),
    ("ー{3,}", "ーー"),
    (r"\.{2,}|・{2,}", "…"),
    (r"(?<!\d),|,(?!\d{3}(?!\d))", "、"),
    (r"(?<![\dA-Za-z])\.|\.(?![\dA-Za-z])", "。"),
    (r"[!?]*\?[!?]*", "？"),
    ("!+", "！"),
    (r'"([^"]{1,200})"', r"「\1」"),
    (r"(?<![!-~]) | (?![!-~])", ""),  # Japanese has no spaces, so one that parts no Latin words is from a wrapped line
    (r"(?<=\d) (?=\d)", "、"),
]


def read(folded: Traced) -> Traced:
    spoken = folded.rewritten([*_FIGURES, *_MARKS])
    return spoken[: len(spoken.text.rstrip("、"))] if has_words(spoken.text) else Traced.of("")
