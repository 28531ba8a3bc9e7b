"""Set phrases that settle a homograph whose senses play one role, so that grammar cannot tell them apart.

A phrase nearly always keeps one sense (Yarowsky, 1993). The classifier cannot learn these, since Wikipedia has few of
them or none: it never calls a quarrel a row.
"""

import re

_COUNTS = r"last|first|final|one|two|three|four|five|six|seven|eight|nine|ten|twelve|\w+teen|\w+ty|half"

# By sense, patterns of lower-case tokens with a space between each two. _ is the homograph.
_PHRASES = {
    "bass_corp": [
        "(sea|striped|largemouth|smallmouth|grilled|fried|baked) _",
        "_ (fishing|fillets?|anglers?|fisherm[ae]n)",
    ],
    "bow_nou-knot": ["_ (- )?(ties?|strings?|and arrows?)"],
    "bow_nou-ship": [
        "(take|takes|took|taken|taking) (a|another) _(?! (and (an |some )?arrows?|from|off|out of))",
        "(deep|low|slight|polite|graceful|formal|solemn|final|last|port|starboard) _",
        r"_ (to stern|and stern|of the (\w+ )?(ship|boat|vessel|canoe|yacht|head))",
    ],
    "minute_adj": [
        r"_ (amounts?|quantit(y|ies)|traces?|fractions?|doses?|details?|differences?|variations?)",
        r"_ (particles?|specks?|droplets?|fragments?|crystals?|organisms?|creatures?|cracks?|holes?)",
        "(so|too|how|extremely|incredibly|most) _",
    ],
    "row_2": [
        r"(had|having) (an?|another) (\w+ )?_ ([.,!?]|about|over|again|last|yesterday|with (my|your|his|her|our))",
        "(blazing|furious|bitter|heated|almighty|flaming|terrible|family|diplomatic|political) _(?! of)",
        "(sparked|provoked|caused|started|triggered|kicked up) (a|another) _(?! of)",
        "_ (erupted|escalated|broke out|blew up)",
    ],
    "tear_vrb": ["(wear and|muscle|ligament|tendon|cartilage|hamstring) _"],
}
_MODIFIED = re.compile(rf"(?<!\S)({_COUNTS}) (- )?_")  # the word belongs to what is before it, as in last-minute


def settled_sense(words: list[str], at: int) -> str | None:
    """The name of the sense that the phrase around `words[at]` has, if it is a set one."""
    text = " ".join([*words[max(0, at - 4) : at], "_", *words[at + 1 : at + 5]])
    for name, phrases in _PHRASES.items():
        if name.partition("_")[0] == words[at]:
            for phrase in phrases:
                if re.search(rf"(?<!\S)(?:{phrase})(?!\S)", text) and not (phrase[0] == "_" and _MODIFIED.search(text)):
                    return name
    return None
