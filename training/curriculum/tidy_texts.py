"""Examples with little or no junk, since a page that is all content must come through."""

from dataclasses import replace
from random import Random

from training.clean_texts import CleanTexts
from training.curriculum.languages import Language
from training.curriculum.library import Library, Original
from training.curriculum.lines import Line, Lines, as_html, as_text, inserted
from training.curriculum.renderings import as_markdown, respaced
from training.labelled import Labelled


class TidyTexts:
    def __init__(self, library: Library, random: Random) -> None:
        self.library, self.random = library, random

    def _chance(self, chance: float) -> bool:
        return self.random.random() < chance

    def cleaned(self, page: Original) -> Labelled:
        """The page once cleaned, perhaps with what an extractor would have left behind."""
        lines, draw = [line for line in page.html if line.junk < 0.5][:500], self.random.random()
        lines = [line._replace(junk=0) for line in lines]
        if draw < 0.15:
            return replace(as_html(lines, page.title), weight=0.6, whole_page=False)
        if draw < 0.3:
            lines = as_markdown(lines, "", self.random)
            lines = [line._replace(junk=0) for line in lines]
        elif draw < 0.7:
            lines = respaced(lines, self.random)
        if self._chance(0.3):
            lines = self._strewn(lines, page.language, CleanTexts(page.prose, self.random))
        return replace(as_text(lines), weight=0.6, whole_page=False)

    def short(self, page: Original) -> Labelled:
        """A note, a poem, a table or the like, half the time with a few lines of clutter."""
        if self.library.chinese and self._chance(0.12):
            page = self.random.choice(self.library.chinese)
        language, prose = page.language, page.prose
        if self.library.languages.told and self._chance(0.25):
            language = self.library.languages.draw(self.random)
            prose = "\n".join(self.random.choice(language.stories))
        texts, is_clean = CleanTexts(prose, self.random), self._chance(0.4)
        made = (
            texts.any if is_clean else self.random.choice([texts.prose, texts.excerpt, texts.any])
        )()
        lines = [Line(text, 0) for text in made]
        if not is_clean:
            lines = self._strewn(lines, language, texts)
        return replace(as_text(lines), weight=0.4 if is_clean else 0.9, whole_page=False)

    def _strewn(self, lines: Lines, language: Language, texts: CleanTexts) -> Lines:
        for _ in range(self.random.choice([1, 1, 2, 2, 3, 4, 6])):
            if language.phrases and self._chance(
                0.2 if language.name in ("eng", "zho-CN") else 0.8
            ):
                role = self.random.choice(
                    ["menu", "legal", "advert", "copyright", "consent", "appeal"]
                )
                count = self.random.randint(3, 6) if role in ("menu", "legal") else 1
                said = (language.say(role, self.random, texts.words) for _ in range(count))
                junk = [self.random.choice([" | ", " · ", " "]).join(said)]
            else:
                junk = self.library.clutter.lines(
                    texts.han and self._chance(0.9), texts.words, self.random
                )
            places = [0, len(lines)] + [self.random.randint(0, len(lines))] * (len(junk) == 1)
            lines = inserted(lines, self.random.choice(places), [Line(text, 1) for text in junk])
        return lines
