"""The endless stream of examples that the built-in model is trained on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from random import Random

import numpy as np

from purify.pipelines.training.clean_texts import CleanTexts
from purify.pipelines.training.clutter import Clutter
from purify.pipelines.training.fitting import Example
from purify.pipelines.training.labelled import Labelled, Page, from_pairs, to_examples
from purify.pipelines.training.renderings import Pairs, as_markdown, respaced

_MOST_LINES = 1500
_OF_LINES = ("owners", "linked", "pieces", "sights")


class Curriculum:
    def __init__(self, pages: Sequence[Page], seed: int) -> None:
        self.random = Random(seed)
        # A page whose reference is not in it would teach that whole pages are junk.
        self.pages = [page for page in pages if _coverage(page.text, page.reference) > 0.3]
        self.clutter = Clutter(self.pages)
        per_site = Counter(page.site for page in self.pages)
        self.odds = [per_site[page.site] ** -0.35 for page in self.pages]
        self.chinese = [page for page in self.pages if page.group == "zh"] or self.pages
        self._measured: dict[int, list[Example]] = {}

    def __iter__(self) -> Iterator[Example]:
        while True:
            # Sites with many pages are drawn less than their share.
            drawn = [
                page
                for page, odds in zip(self.pages, self.odds, strict=True)
                if self.random.random() < odds
            ]
            self.random.shuffle(drawn)
            for page in drawn:
                made = [self._short(page), self._whole(page)]
                views = [page.html] if _coverage(page.html, page.reference) > 0.3 else []
                if self.random.random() < 0.55:
                    views.append(page.text)
                else:
                    made.append(self._rendered(page))
                for view in views:
                    if self.random.random() < 0.5:
                        made.append(self._cut_about(view))
                    else:
                        yield from self.measured(view)
                yield from to_examples(made)

    def _cut_about(self, text: Labelled) -> Labelled:
        """With some runs of lines taken out, which makes another page of it."""
        count = min(len(text.lines), _MOST_LINES)
        kept = np.ones(count, bool)
        sizes = np.array([len(line) for line in text.lines[:count]]) * (1 - text.junk[:count])
        for _ in range(self.random.randint(1, 6)):
            start = self.random.randrange(-count // 10, count)
            run = slice(max(0, start), max(0, start + round(count * self.random.uniform(0, 0.3))))
            if (sizes * kept).sum() - (sizes * kept)[run].sum() > 0.25 * sizes.sum():
                kept[run] = False
        markup = text.markup
        if markup:
            numbers = kept.cumsum()
            markup = replace(
                markup,
                code=frozenset(
                    int(numbers[n - 1]) for n in markup.code if n <= count and kept[n - 1]
                ),
                **{name: list(compress(getattr(markup, name), kept)) for name in _OF_LINES},  # type: ignore[arg-type]
            )
        return Labelled(list(compress(text.lines, kept)), text.junk[:count][kept], markup)

    def measured(self, text: Labelled) -> list[Example]:
        if id(text) not in self._measured:
            head = replace(text, lines=text.lines[:_MOST_LINES])
            self._measured[id(text)] = to_examples([head])
        return self._measured[id(text)]

    def samples(self, page: Page) -> list[Example]:
        """What the vocabulary is chosen from."""
        made = [self._short(page), self._short(page)]
        if self.random.random() < 0.2:
            made.append(as_markdown(page.html, self.random))
        return [*self.measured(page.text), *self.measured(page.html), *to_examples(made)]

    def _rendered(self, page: Page) -> Labelled:
        draw = self.random.random()
        if draw < 0.35:
            return as_markdown(page.html, self.random)
        if draw < 0.6:
            return from_pairs(self._shuffled(page.text.pairs())[:_MOST_LINES])
        pairs = self.random.choice([page.text, page.html]).pairs()
        if draw < 0.66:  # Several pages in one file.
            pairs += self.random.choice(self.pages).html.pairs()
        return from_pairs(respaced(pairs, self.random)[:_MOST_LINES])

    def _shuffled(self, pairs: Pairs) -> Pairs:
        """The page's content, with the head or the foot of another site."""
        other = self.random.choice(self.pages).text.pairs()
        own, foreign = (
            [n for n, (s, junk) in enumerate(p) if junk < 0.5 and s.strip()] for p in (pairs, other)
        )
        if not own or not foreign:
            return pairs
        if self.random.random() < 0.5:
            return other[: foreign[0]] + pairs[own[0] :]
        return pairs[: own[-1] + 1] + other[foreign[-1] + 1 :]

    def _whole(self, page: Page) -> Labelled:
        """The page once cleaned, perhaps with what an extractor would have left behind."""
        draw = self.random.random()
        if draw < 0.3:
            return self._short(page)
        if draw < 0.85:
            pairs = [(line, 0.0) for line in page.reference.split("\n")]
        else:
            source = as_markdown(page.html, self.random) if draw < 0.93 else page.text
            pairs = [(line, 0.0) for line, junk in source.pairs() if junk < 0.5]
        pairs = pairs[:700]
        if self.random.random() < 0.3:
            pairs = respaced(pairs, self.random)
        if self.random.random() < 0.3:
            pairs = self._strewn(pairs, CleanTexts(page.reference, self.random))
        return from_pairs(pairs, 0.8)

    def _short(self, page: Page) -> Labelled:
        if self.random.random() < 0.15:
            page = self.random.choice(self.chinese)
        texts = CleanTexts(page.reference, self.random)
        if self.random.random() < 0.55:
            return from_pairs([(line, 0.0) for line in texts.any()], 0.4)
        lines = self.random.choice([texts.prose, texts.excerpt, texts.any])()
        return from_pairs(self._strewn([(line, 0.0) for line in lines], texts), 0.6)

    def _strewn(self, pairs: Pairs, texts: CleanTexts) -> Pairs:
        spaced = any(not line.strip() for line, _ in pairs)
        for _ in range(self.random.choice([1, 1, 2, 2, 3, 4, 6])):
            han = texts.han and self.random.random() < 0.9
            junk = [(line, 1.0) for line in self.clutter.lines(han, texts.words, self.random)]
            places = [0, len(pairs)] + [self.random.randint(0, len(pairs))] * (len(junk) == 1)
            place = self.random.choice(places)
            gap = [("", 0.0)] * (spaced and self.random.random() < 0.7)
            pairs = pairs[:place] + gap * (place > 0) + junk + gap + pairs[place:]
        return pairs


def _coverage(text: Labelled, reference: str) -> float:
    return sum(len(line) for line, junk in text.pairs() if junk < 0.5) / (len(reference) + 1)
