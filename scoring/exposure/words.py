"""Words in tool names and descriptions, and the regular forms of English words."""

import re
import unicodedata

# Capitals end where a capitalised word starts ("HTTPRequest"), but keep a plural's "s" ("listIDs").
_NAME_WORD = re.compile(r"[A-Z]{2,}+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PROSE_WORD = re.compile(r"[a-z]+")
_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*\n")
_VOWELS = "aeiou"
_LONGEST_NAME = 512


def name_words(name: str) -> list[str]:
    """Split on case changes, digits and punctuation, in lower case."""
    name = name[:_LONGEST_NAME]
    if not name.isascii():
        # Accents, full-width forms and zero-width characters must not hide a verb.
        letters = unicodedata.normalize("NFKD", name)
        name = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cf"))
    if name.islower() or name.isupper():
        return _PROSE_WORD.findall(name.lower())
    return [word.lower() for word in _NAME_WORD.findall(name)]


def prose_words(text: str) -> list[str]:
    return _PROSE_WORD.findall(text.lower())


def first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text, 1)[0]


def with_s(word: str) -> str:
    """A noun's plural, or a verb's third person."""
    if _ends_in_consonant_and_y(word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh", "o")) else "s")


def inflections(word: str) -> set[str]:
    stems = {word.removesuffix("e")}
    if len(word) > 2 and word[-1] not in _VOWELS + "wxy" and word[-2] in _VOWELS and word[-3] not in _VOWELS:
        # Spelling does not show stress, so both "edited" and "submitted" need a form.
        stems.add(word + word[-1])
    past = {word[:-1] + "ied"} if _ends_in_consonant_and_y(word) else {stem + "ed" for stem in stems}
    return {word, with_s(word)} | past | {stem + "ing" for stem in stems}


def _ends_in_consonant_and_y(word: str) -> bool:
    return len(word) > 1 and word[-1] == "y" and word[-2] not in _VOWELS
