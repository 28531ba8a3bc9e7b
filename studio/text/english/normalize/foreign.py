"""Other scripts and other languages in an English text."""

import re
import unicodedata
from itertools import groupby, pairwise

from studio.text.english.pronounce.dictionary import is_listed
from studio.text.english.wordlists import CLASS_OF
from studio.text.languages import script_of
from studio.text.rules import word_set
from studio.text.traced import Traced

# The scripts that can be romanised letter by letter. Others, such as Arabic, would lose their vowels.
_ROMANISED = word_set("Cyrillic Greek Armenian Georgian Hangul Chinese Hiragana Katakana Katakana-Hiragana")
_NOT_FOREIGN = ("Latin", "Modifier", "Caron", "Combining", "Variation", "Space")
# Common words of each that English lacks.
_LANGUAGES = {
    "German": word_set("""der das und ist nicht ein eine einen ich sie wir mit auf für sich dem des auch wie es ihr
        ihnen sind heute sehr zu bitte danke guten geht habe haben wird nach aber oder noch über wo mein bist du
        schön"""),
    "French": word_set("""le la les un une et est je tu il elle nous vous ne pas que qui dans avec sur des du au aux ce
        cette très suis sont mais où ça bonjour merci tout c'est j'ai beaucoup aujourd'hui de à être allez"""),
    "Spanish": word_set("""el la los las un una y es que en por para muy está estás cómo qué hola gracias pero su se
        de del buenos buenas días dónde tengo este esta más"""),
    "Italian": word_set("""il la gli un una e è che di non sono molto questo questa ciao grazie buongiorno della mi
        stai oggi anche più"""),
    "Portuguese": word_set("o os uma e é que não de da você muito obrigado olá bom para está eu tudo bem"),
    "Dutch": word_set("het een en ik niet dat zijn je voor maar ook hoe gaat goed dank wij deze de naar"),
}
_NAME_PARTICLES = word_set("de la le les el los las del der des du di da della et en un lo")


def note_language(text: str, notes: list[str]) -> None:
    """Adds a note for each sentence that seems to be in another language."""
    for sentence in re.split(r"(?<=[a-z]{3}[.?!]) (?=.{30})", text):
        words = re.findall(r"(?<![\w./@-])[^\W\d_]++(?:'[^\W\d_]++)?", sentence.replace("’", "'"))
        evidence = {name: _evidence(words, common) for name, common in _LANGUAGES.items()}
        name = max(evidence, key=evidence.__getitem__)
        if not evidence[name]:
            continue
        english = sum(word.lower() in CLASS_OF and len(word) > 1 for word in words)
        unknown = sum(word.islower() and not is_listed(word) for word in words)
        if evidence[name] + 0.7 * unknown >= max(1, len(words) / 4, 2 * english + 0.5):
            notes.append(f"The text looks like {name}, which no voice speaks, so it is read as English.")


def _evidence(words: list[str], common: frozenset[str]) -> float:
    """How many of a language's common words there are. The particles of Rio de la Plata count for little."""
    weights = {}
    for word, following in pairwise([*words, "."]):
        if word.lower() not in common or (word.isupper() and len(word) > 1):
            continue
        is_in_name = word.lower() in _NAME_PARTICLES and following[0].isupper()
        weights[word.lower()] = 0.3 if len(word) == 1 or is_in_name else 1
    evidence = sum(weights.values())
    if "de" in weights and "la" in weights:
        evidence -= 0.7
    return evidence


def romanised(text: Traced, notes: list[str]) -> Traced:
    """Words of other scripts in Latin letters, or left out where those would mislead. A lone Greek letter stays."""
    from anyascii import anyascii

    edits = []
    said = list[str]()
    dropped = list[str]()
    stop = 0
    for is_foreign, characters in groupby(text.text, _is_foreign):
        word = "".join(characters)
        start = stop
        stop += len(word)
        scripts = {script_of(letter) for letter in word if letter.isalpha()}
        if not (is_foreign and scripts) or (scripts == {"Greek"} and len(word) == 1):
            continue
        latin = re.sub("[^a-z]", "", anyascii(word).lower())
        # Beside kana, Chinese characters are Japanese, and only their Mandarin readings are known here.
        if not latin or not scripts <= _ROMANISED or ("Chinese" in scripts and len(scripts) > 1):
            dropped.append(word)
            edits.append((start, stop, " "))
        else:
            said.append(word)
            edits.append((start, stop, anyascii(word) if scripts == {"Chinese"} else latin))
    for words, fate in ((said, "read in Latin letters"), (dropped, "left out")):
        if words:
            shown = " ".join(words)
            if len(shown) > 40:
                shown = shown[:40] + "…"
            notes.append(f"Words in another script are {fate}: {shown}")
    return text.edited(edits)


def _is_foreign(character: str) -> bool:
    if character.isascii() or unicodedata.category(character)[0] not in "LM":
        return False
    return script_of(character) not in _NOT_FOREIGN
