"""The Compare page's first text and its examples, each a text, a style and a voice."""

from studio.server.demos.sample import SAMPLE_CLONE
from studio.systems import Registry
from studio.ui.widgets.examples import FormExample

FIRST_TEXT = "Every system reads this sentence, each in its own way."
_DIALOGUE = """Anna: Did you hear that? Somebody is at the door.
Ben (calm): It's only the wind. Go back to sleep.
Anna (afraid): The wind doesn't ring the bell!"""
_CASTS = {_DIALOGUE: {"Anna": "heart", "Ben": "michael"}}


def _example(text: str, *, style: str = "", voice: str, gloss: str = "") -> FormExample:
    return FormExample((text, style, voice), gloss)


_EXAMPLES = {
    "Try": {
        "Happy": _example("Good morning! The sun is out and the coffee is ready.", style="Happy.", voice="sarah"),
        "A giant": _example(
            "Who has been walking across my mountain?", style="A huge giant, slow and deep.", voice="fenrir"
        ),
        "A cloned voice": _example(
            "I learned this voice from one noisy clip, and left the noise behind.",
            voice=SAMPLE_CLONE,
            gloss="This is cloned from a synthetic voice with noise added. The first time, that takes a while.",
        ),
        "A dialogue": _example(_DIALOGUE, voice="heart"),
    },
    "Moods": {
        "A whisper": _example(
            "Don't wake the baby, she has only just gone to sleep.", style="Whispering.", voice="heart"
        ),
        "A child": _example(
            "Can we go to the beach again tomorrow, please?", style="An excited little child.", voice="bella"
        ),
        "Running late": _example(
            "Grab your coat, the last train leaves in four minutes!",
            style="He talks fast and loud, as if he were late for a train.",
            voice="michael",
        ),
        "Sad": _example("I kept your seat all evening, but you never came.", style="Sad and tired.", voice="sarah"),
        "Angry": _example("I told you twice to keep that gate shut!", style="An angry old man.", voice="george"),
        "A commentator": _example(
            "She takes the lead on the last bend, and nobody can catch her!",
            style="Like a sports commentator.",
            voice="puck",
        ),
        "A style in German": _example(
            "The little boat drifted home under a sky full of stars.",
            style="Ein Mann, langsam und leise.",
            voice="michael",
            gloss="The style means “A man, slowly and quietly.”",
        ),
    },
    "Reading": {
        "Numbers and dates": _example("Dr. Okafor paid $1,284.50 on March 3rd, 2021, at 4:15 p.m.", voice="emma"),
        "A paragraph": _example(
            "The lighthouse had been empty for years when Nora moved in. She mended the stairs, painted the door "
            "green and learned which windows rattled in a north wind. By spring the gulls no longer minded her. "
            "On clear nights she climbed to the top, lit a small lamp, and watched the ferries cross.",
            voice="sarah",
        ),
    },
    "Japanese": {
        "Rain or candy": _example(
            "雨が好きです。飴が好きです。",
            voice="alpha",
            gloss="“I like rain. I like candy.” Both are “ame”: rain falls in pitch, and candy rises.",
        ),
        "Bridge, edge or chopsticks": _example(
            "橋の端で箸を落とした。",
            voice="kumo",
            gloss="“I dropped my chopsticks at the edge of the bridge.” All three are “hashi”.",
        ),
        "Flower or nose": _example(
            "花が赤い。鼻が赤い。",
            voice="gongitsune",
            gloss="“The flower is red. The nose is red.” Both are “hana”: the pitch falls only after the flower.",
        ),
        "Dates and prices": _example(
            "2025年3月5日の10:30に、iPhoneを2台、¥98,000で買いました。",
            voice="sora",
            gloss="“I bought two iPhones for 98,000 yen at 10:30 on 5 March 2025.”",
        ),
    },
}


def examples_for(registry: Registry) -> dict[str, dict[str, FormExample]]:
    """Those whose voice this studio has, by heading and name."""
    groups: dict[str, dict[str, FormExample]] = {}
    for heading, group in _EXAMPLES.items():
        for name, example in group.items():
            _, _, voice = example.values
            if voice in (*registry.voices, SAMPLE_CLONE):
                groups.setdefault(heading, {})[name] = example
    return groups


def cast_of(text: str) -> dict[str, str]:
    return _CASTS.get(text, {})


def gloss_of(text: str, style: str) -> str:
    """What an example with this text and style means, in whichever voice it is spoken."""
    for group in _EXAMPLES.values():
        for example in group.values():
            example_text, example_style, _ = example.values
            if example_text == text and example_style == style:
                return example.gloss
    return ""
