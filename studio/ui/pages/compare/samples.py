"""The Compare page's first text and its examples, each a text, a style and a voice."""

from studio.systems import Registry
from studio.ui.widgets.examples import Example

FIRST_TEXT = "Every system reads this sentence, each in its own way."
_EXAMPLES = {
    "Try": {
        "A whisper": Example(("Don't wake the baby, she has only just gone to sleep.", "Whispering.", "heart")),
        "A child": Example(("Can we go to the beach again tomorrow, please?", "An excited little child.", "bella")),
        "A giant": Example(("Who has been walking across my mountain?", "A huge giant, slow and deep.", "fenrir")),
        "Cheerful": Example(("Good morning! The sun is out and the coffee is ready.", "Cheerful.", "heart")),
        "Japanese: rain or candy": Example(
            ("雨が好きです。飴が好きです。", "", "alpha"),
            "“I like rain. I like candy.” Both are “ame”: rain falls in pitch, and candy rises.",
        ),
    },
    "Moods": {
        "Running late": Example(
            (
                "Grab your coat, the last train leaves in four minutes!",
                "He talks fast and loud, as if he were late for a train.",
                "michael",
            )
        ),
        "Sad": Example(("I kept your seat all evening, but you never came.", "Sad and tired.", "sarah")),
        "Angry": Example(("I told you twice to keep that gate shut!", "An angry old man.", "george")),
        "A commentator": Example(
            ("She takes the lead on the last bend, and nobody can catch her!", "Like a sports commentator.", "puck")
        ),
        "A style in German": Example(
            ("The little boat drifted home under a sky full of stars.", "Ein Mann, langsam und leise.", "michael"),
            "The style means “A man, slowly and quietly.”",
        ),
    },
    "Reading": {
        "Numbers and dates": Example(("Dr. Okafor paid $1,284.50 on March 3rd, 2021, at 4:15 p.m.", "", "emma")),
        "A paragraph": Example(
            (
                "The lighthouse had been empty for years when Nora moved in. She mended the stairs, painted the door "
                "green and learned which windows rattled in a north wind. By spring the gulls no longer minded her. "
                "On clear nights she climbed to the top, lit a small lamp, and watched the ferries cross.",
                "",
                "sarah",
            )
        ),
    },
    "Japanese": {
        "Bridge, edge or chopsticks": Example(
            ("橋の端で箸を落とした。", "", "kumo"),
            "“I dropped my chopsticks at the edge of the bridge.” All three are “hashi”.",
        ),
        "Flower or nose": Example(
            ("花が赤い。鼻が赤い。", "", "gongitsune"),
            "“The flower is red. The nose is red.” Both are “hana”: the pitch falls only after the flower.",
        ),
        "Dates and prices": Example(
            ("2025年3月5日の10:30に、iPhoneを2台、¥98,000で買いました。", "", "sora"),
            "“I bought two iPhones for 98,000 yen at 10:30 on 5 March 2025.”",
        ),
    },
}
GLOSSES = {each.values[:2]: each.gloss for group in _EXAMPLES.values() for each in group.values()}


def examples_for(registry: Registry) -> dict[str, dict[str, Example]]:
    """Those whose voice this studio has."""
    groups = {
        heading: {name: example for name, example in group.items() if example.values[2] in registry.voices}
        for heading, group in _EXAMPLES.items()
    }
    return {heading: group for heading, group in groups.items() if group}
