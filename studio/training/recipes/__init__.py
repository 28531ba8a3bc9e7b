"""The recipes, most under the name of their checkpoint's folder. Each loads on use, and torch with it."""

from importlib import import_module
from typing import TYPE_CHECKING

from studio.core.errors import StudioError

if TYPE_CHECKING:
    from studio.training.recipe import Recipe

RECIPES = {
    "stable-tts": "stable_tts:StableRecipe",
    "pl-tts": "pl_tts:PLRecipe",
    "pl-tts-style": "style:StyleRecipe",
    "pl-tts-style-heads": "style_heads:StyleHeadsRecipe",
    "pl-tts-emotions": "emotions:EmotionsRecipe",
    "gst-bert-tts": "gst_bert_tts:GSTBertRecipe",
    "gst-bert-tts-ja": "gst_bert_tts_ja:JapaneseRecipe",
    "e3-tts": "e3_tts:E3Recipe",
    "wave-trainer-fit": "vocoder:MelRecipe",
    "wave-trainer-fit-ssl": "vocoder:SSLRecipe",
    "wavefit-ssl": "vocoder:WaveFitRecipe",
    "aligner": "aligner:AlignerRecipe",
    "cleaner": "cleaner:CleanerRecipe",
    "extender": "extender:ExtenderRecipe",
}
ADVERSARIAL_STAGES = {
    "stable-tts": "stable_tts:StableAdversarial",
    "pl-tts": "pl_tts:PLAdversarial",
    "gst-bert-tts": "gst_bert_tts:GSTBertAdversarial",
}


def find_recipe(name: str, adversarial: bool = False) -> "type[Recipe]":
    if adversarial and name not in ADVERSARIAL_STAGES:
        raise StudioError(f"--adversarial is a stage of {', '.join(ADVERSARIAL_STAGES)}. Leave it out for {name}.")
    recipes = ADVERSARIAL_STAGES if adversarial else RECIPES
    module, recipe = recipes[name].split(":")
    return getattr(import_module(f"{__name__}.{module}"), recipe)
