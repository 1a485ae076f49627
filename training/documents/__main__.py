"""python -m training.documents DATA [MODEL...]

Replaces those models, or all, in the scorer that ships. With `notices` come the model of wording
that it reads, and that of a post's edges, which reads it too.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.edges import edges
from purify.pipelines.judges.builtin.documents.line_numbers import line_numbers
from purify.pipelines.judges.builtin.documents.margins import margins
from purify.pipelines.judges.builtin.documents.measured import (
    NONE,
    SCORER,
    Measured,
    Rows,
    Suspects,
)
from purify.pipelines.judges.builtin.documents.ngrams import Wording
from purify.pipelines.judges.builtin.documents.notices import notices
from purify.pipelines.judges.builtin.documents.page_numbers import page_numbers
from purify.pipelines.judges.builtin.documents.survey import PROVEN, believed
from purify.pipelines.judges.builtin.forest import Forest, as_table, load_forest
from training.documents import posts, printed, serials
from training.documents.chain import Chain, fit_chain
from training.documents.material import (
    CONTENT,
    FOLDS,
    JUNK,
    Bodies,
    Labelled,
    content,
    fold_of,
    labelled,
    origin_of,
    training_rows,
)
from training.documents.wording import fit_wordings
from training.forests import fit_forest, save_forest

_MOST_ROWS = 40
"""The most junk rows, and content rows, taken from one text. More would only repeat them."""
_OF_PRINT = ("pdf", "paper", "slides", "statute")


Maker = Callable[[Bodies, Random], Labelled]


class Task(NamedTuple):
    suspects: Callable[[Measured], Suspects]
    made_up: dict[Maker, int]
    is_print: bool
    rising: str
    """The signs that may only raise the odds of junk. Those in `falling` may only lower them."""
    falling: str
    others: dict[Maker, int]
    """Texts whose junk is of another sort, and whose content must stay all the same."""
    junk_weight: float = 1


def _margins(text: Measured) -> Suspects:
    rows, signs = numbers = page_numbers(text)
    chances = load_forest(SCORER, "page_numbers").chances(signs, len(rows)) if len(rows) else rows
    return margins(text, *believed(numbers, chances > PROVEN))


_PRINTS: dict[Maker, int] = {
    printed.printed: 1600,
    printed.reprinted: 250,
    printed.slides: 200,
    printed.sections: 1600,
    printed.footnoted: 150,
    printed.technical: 500,
    printed.entries: 900,
}
TASKS = {
    "page_numbers": Task(
        page_numbers, _PRINTS, True,
        "cuts cut_count at_feeds says_page steadiness span like_it_count prose_share "
        "fresh_share set_apart short_spacing companion_above companion_below count",
        "torn neat feed capitals like_it_elsewhere within_best long_spacing is_heading",
        {}, 0.7,
    ),
    "margins": Task(
        _margins, _PRINTS, True,
        "cuts cut_count uncovered outermost near_breaks stamped legal says_page same_as_peers "
        "ends_as_peers opens_as_peers peers_recur short_spacing",
        "neat depth covered heads_table astray long_spacing is_heading ends_pause "
        "is_first_row copies_elsewhere stack opens_lower recurring_above recurring_below",
        {serials.serial: 200, posts.post: 200}, 0.7,
    ),
    "line_numbers": Task(
        line_numbers, {printed.counted: 1500}, True, "cuts full_lines span prose_share", "neat", {}
    ),
    "notices": Task(
        notices, {serials.serial: 12_000}, False,
        "odds other_notices weakest_end address between beside disguised remnant symbols count "
        "rest_of_notice start_of_notice",
        "as_plea usual narration speech cited goes_on ornament",
        {posts.post: 1500, posts.directory: 300, printed.technical: 300}, 1.5,
    ),
}  # fmt: skip
_POSTS: dict[Maker, int] = {
    posts.post_in_parts: 9000,
    posts.outlined: 500,
    posts.directory: 1500,
}


def real_texts(data: Path, *, is_print: bool) -> Iterator[Labelled]:
    """Junk of another sort than the task's teaches it nothing."""
    for row in training_rows(data):
        if "reference" in row:
            yield Labelled(content(row["reference"].split("\n")), "reference", origin_of(row))
        elif "url" not in row:
            is_own = row["set"] != "books" and row["group"].startswith(_OF_PRINT) == is_print
            yield labelled(row) if is_own else labelled(row).without_junk()


class Material:
    """Each example is read by a model of wording that saw neither its text nor many of its lines.

    So the models that weigh the wording learn how far to trust it on words that are new to it.
    """

    def __init__(self, data: Path, random: Random, wordings: list[Wording] | None) -> None:
        self.data, self.random, self._wordings = data, random, wordings
        folds = range(FOLDS) if wordings else [None]
        self._bodies = [Bodies(data, random, fold) for fold in folds]

    def examples(
        self, made_up: dict[Maker, int], others: dict[Maker, int], *, is_print: bool = False
    ) -> Iterator[tuple[Labelled, Measured, float]]:
        """With their weights. A page's reference often keeps its site's pleas, so it has less."""
        for example in real_texts(self.data, is_print=is_print):
            weight = 0.3 if example.source == "reference" else 3
            yield example, self._measured(example, fold_of(example.origin)), weight
        for make, count in (made_up | others).items():
            for n in range(count):
                example = make(self._bodies[n % len(self._bodies)], self.random)
                example = example.without_junk() if make in others else example
                yield example, self._measured(example, n % FOLDS), 1

    def _measured(self, example: Labelled, fold: int) -> Measured:
        wording = self._wordings[fold] if self._wordings else None
        return Measured(topics.scan(example.text), "\n", wording)


def labels_of(example: Labelled, text: Measured, rows: Rows) -> Rows:
    return np.array([example.lines[at][1] for at in text.lines["index"][rows].tolist()])


def train_edges(material: Material) -> None:
    chains = [
        Chain(found, labels_of(example, text, found.rows), weight, example.source in posts.IN_PARTS)
        for example, text, weight in material.examples(
            _POSTS, {serials.serial: 200, printed.technical: 200}
        )
        if len(text) > 1 and (found := edges(text, head=True, foot=True))
    ]
    save_forest(SCORER, "edges", fit_chain(chains))


def train(name: str, material: Material, *, hold_out: bool) -> None:
    task, random = TASKS[name], material.random
    tables, facts, names = [], [], []
    for example, text, weight in material.examples(
        task.made_up, task.others, is_print=task.is_print
    ):
        rows, signs = task.suspects(text) if len(text) > 1 else NONE
        if not len(rows):
            continue
        names, table, labels = (
            list(signs),
            as_table(signs, len(rows)),
            labels_of(example, text, rows),
        )
        held = hold_out and Random(example.origin).random() < 0.2
        for label in (JUNK, CONTENT):
            own = np.flatnonzero(labels == label).tolist()
            if not task.is_print:  # With all its copies, a notice would be learnt by heart.
                own = list({text.lines["wording"][rows[at]]: at for at in own}.values())
            own = random.sample(own, min(len(own), _MOST_ROWS * (5 if weight > 1 else 1)))
            tables.append(table[own])
            facts += [(label, weight * task.junk_weight**label, held, example.source)] * len(own)
    table = np.concatenate(tables)
    labels, weights, helds, sources = map(np.array, zip(*facts, strict=True))
    trends = dict.fromkeys(task.rising.split(), 1) | dict.fromkeys(task.falling.split(), -1)
    forest = fit_forest(names, table[~helds], labels[~helds], weights[~helds], trends=trends)
    save_forest(SCORER, name, forest)
    found = Forest(*forest.values()).chances(dict(zip(names, table.T, strict=True)), len(table))
    for source in sorted(set(sources)):
        own = (sources == source) & (helds | (not hold_out))
        junk, kept = (found[own & (labels == label)] > PROVEN for label in (JUNK, CONTENT))
        print(f"{name}, {source}: {junk.sum()}/{len(junk)} junk, {kept.sum()}/{len(kept)} content")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds NAME-train.jsonl.gz")
    parser.add_argument("models", nargs="*", help=", ".join(TASKS))
    parser.add_argument("--hold-out", action="store_true", help="measure on a fifth of the origins")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.models or TASKS:
        random = Random(options.seed)
        if name != "notices":
            train(name, Material(options.data, random, None), hold_out=options.hold_out)
            continue
        *partial, whole = fit_wordings(options.data, random)
        save_forest(SCORER, "wording", whole)
        wordings = [Wording(**each) for each in partial]
        train(
            name, Material(options.data, Random(options.seed), wordings), hold_out=options.hold_out
        )
        train_edges(Material(options.data, Random(options.seed), wordings))


if __name__ == "__main__":
    main()
