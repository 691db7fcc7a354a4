"""Reads a name or a description word by word: a money word anywhere, or else the first known verb."""

import re
from functools import cache
from itertools import pairwise

from scoring.editions import Edition
from scoring.exposure.rules import DANGER, ActionClass, Vocabulary, rules_of
from scoring.exposure.words import inflections, prose_words

_SENTENCE = re.compile(r"(?:[^.!?\n]++|[.!?](?!\s))++")


class WordLists:
    def __init__(self, words: Vocabulary) -> None:
        def forms(listed: str) -> set[str]:
            regular = {form for word in listed.split() for form in inflections(word)}
            return regular | {form for form, word in words.irregular.items() if word in regular}

        self.verbs = {form: kind for kind, listed in words.verbs.items() for form in forms(listed)}
        self.money = frozenset(forms(words.money))
        self.joiners = frozenset(words.joiners.split())
        self.adjectives = re.compile(words.adjectives)

    def money_word(self, name: list[str], description: str) -> str:
        """The first money word, unless the name starts with a lookup verb."""
        if name and self.verbs.get(name[0]) is ActionClass.READ:
            return ""
        words = name + prose_words(self.adjectives.sub("", description.lower()))
        return next(filter(self.money.__contains__, words), "")

    def verb_in(self, words: list[str]) -> str:
        """The first verb, or a more dangerous one that a joiner puts after it."""
        first = next(filter(self.verbs.__contains__, words), "")
        if not first or self.joiners.isdisjoint(words):
            return first
        joined = [word for before, word in pairwise(words) if before in self.joiners and word in self.verbs]
        return max([first, *joined], key=lambda verb: DANGER[self.verbs[verb]])

    def verb_in_description(self, description: str) -> str:
        verbs = (self.verb_in(prose_words(sentence[0])) for sentence in _SENTENCE.finditer(description))
        return next(filter(None, verbs), "")


@cache
def word_lists(edition: Edition) -> WordLists:
    return WordLists(rules_of(edition).words)
