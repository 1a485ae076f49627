"""Tells a story from other texts, in which an address or a plea to the reader may well belong."""

import re

_SAMPLE = 4000
_CHINESE = re.compile("[他她那道着著却卻便“「]")
_ENGLISH = re.compile(r"\b(?:[Hh](?:e|is|im|er)|[Ss]he|I|my|me|had|was|were|said)\b")
_DIGIT = re.compile("[0-9]")


def is_story(text: str) -> bool:
    """A story has many words for people and their actions, and few digits."""
    step = max(len(text) // 4, _SAMPLE)
    sample = "".join(
        [text[at : at + _SAMPLE] for at in range(step // 2 * (step > _SAMPLE), len(text), step)]
    )
    narration = len(_CHINESE.findall(sample)) + 2.5 * len(_ENGLISH.findall(sample))
    return narration - max(len(_DIGIT.findall(sample)) - 10, 0) / 3 > 0.015 * len(sample)
