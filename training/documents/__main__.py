"""python -m training.documents DATA [FOREST...]

Replaces those forests, or all, in the scorer that ships.
"""

import argparse
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.edges import edges
from purify.pipelines.judges.builtin.documents.line_numbers import line_numbers
from purify.pipelines.judges.builtin.documents.margins import margins
from purify.pipelines.judges.builtin.documents.measured import Measured, Suspects
from purify.pipelines.judges.builtin.documents.notices import notices
from purify.pipelines.judges.builtin.documents.page_numbers import page_numbers
from purify.pipelines.judges.builtin.documents.scan import Phrases, Scan
from purify.pipelines.judges.builtin.documents.survey import PROVEN, SCORER, believed
from purify.pipelines.judges.builtin.forest import Forest, as_table, load_forest
from training.documents import posts, printed, serials
from training.documents.material import CONTENT, JUNK, Bodies, Labelled, labelled, training_rows
from training.forests import fit_forest, save_forest

_MOST_ROWS = 40
"""The most junk rows, and content rows, taken from one text. More would only repeat them."""
_FORGOTTEN = (0, 0.15, 0, 0.3)
"""The share of the phrases left out for a made-up text, as real notices have words of their own."""
_OF_PRINT = ("pdf", "paper", "slides", "statute")


Maker = Callable[[Bodies, Random], Labelled]


class Task(NamedTuple):
    suspects: Callable[[Measured], Suspects]
    made_up: dict[Maker, int]
    is_print: bool
    rising: str
    """The signs that may only raise the odds of junk. Those in `falling` may only lower them."""
    falling: str
    others: tuple[Maker, ...] = ()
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
        "cuts cut_count at_feeds says_page steadiness span like_it like_it_count prose_share "
        "fresh_share set_apart short_spacing companion_above companion_below count",
        "torn neat feed capitals like_it_elsewhere within_best long_spacing is_heading",
        (), 0.7,
    ),
    "margins": Task(
        _margins, _PRINTS, True,
        "cuts cut_count uncovered outermost near_breaks stamped legal says_page same_as_peers "
        "ends_as_peers opens_as_peers peers_recur short_spacing",
        "neat depth covered heads_table astray long_spacing is_heading is_cell ends_pause "
        "is_first_row copies_elsewhere stack opens_lower recurring_above recurring_below",
        (serials.serial, posts.post), 0.7,
    ),
    "line_numbers": Task(
        line_numbers, {printed.counted: 1500}, True, "cuts full_lines span prose_share", "neat"
    ),
    "notices": Task(
        notices, {serials.serial: 3000}, False,
        "cover cover_with_address phrases site begging chapter address_share between "
        "kin_between beside kin_beside serial other_notices aside disguised remnant arrows "
        "count plain rest_of_notice start_of_notice",
        "narrated narration story speech opens_quote mail figures cited goes_on breaks_off "
        "ornament is_heading is_cell",
        (posts.post, printed.technical), 1.5,
    ),
    "edges": Task(
        lambda text: edges(text, head=True, foot=True),
        {posts.post: 3400, posts.outlined: 300}, False,
        "cover phrases pleads leads_onward web_cover web_phrases is_menu bars pleas pleas_near "
        "menus_near onward_cover share_above_onward has_neighbours posting_just_below "
        "posting_just_above posting_to_end after_turn run_cues_above",
        "story is_cell is_wrapped links_above onward_body onward_headings onward_credits "
        "plea_rows plea_body next_body posting_above",
        (serials.serial, printed.technical), 1.5,
    ),
}  # fmt: skip


def real_texts(data: Path, task: Task) -> Iterator[Labelled]:
    """Junk of another sort than the task's teaches it nothing."""
    for row in training_rows(data):
        if "reference" in row:
            lines = [(line, CONTENT) for line in row["reference"].split("\n")]
            yield Labelled(lines, "reference", row["id"])
        elif "url" not in row:
            is_own = row["set"] != "books" and row["group"].startswith(_OF_PRINT) == task.is_print
            yield labelled(row) if is_own else labelled(row).without_junk()


def train(name: str, data: Path, *, hold_out: bool) -> None:
    task, random = TASKS[name], Random(0)
    bodies, entries = Bodies(data, random), topics.entries()
    lists = [[one for one in entries if random.random() > share] for share in _FORGOTTEN * 4]
    phrases = [Phrases(each, topics.GROUPS, topics.RIGHTS) for each in lists]
    made_up = (make(bodies, random) for make, count in task.made_up.items() for _ in range(count))
    others = (make(bodies, random).without_junk() for make in task.others for _ in range(200))
    tables, facts, names = [], [], []
    for examples, is_real in ((real_texts(data, task), True), (chain(made_up, others), False)):
        for example in examples:
            known = phrases[0] if is_real else random.choice(phrases)
            text = Measured(Scan(example.text, "\n", known), "\n")
            rows, signs = task.suspects(text) if len(text) > 1 else ((), {})
            if not len(rows):
                continue
            names, table = list(signs), as_table(signs, len(rows))
            labels = np.array([example.lines[at][1] for at in text.lines["index"][rows].tolist()])
            held = hold_out and Random(example.origin).random() < 0.2
            # A page's reference often keeps its site's own pleas, so it is weaker evidence.
            weight = 1 if not is_real else 0.3 if example.source == "reference" else 3
            for label in (JUNK, CONTENT):
                own = np.flatnonzero(labels == label).tolist()
                own = random.sample(own, min(len(own), _MOST_ROWS * (5 if weight > 1 else 1)))
                tables.append(table[own])
                facts += [(label, weight * task.junk_weight**label, held, example.source)] * len(
                    own
                )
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
    parser.add_argument("forests", nargs="*", help=", ".join(TASKS))
    parser.add_argument("--hold-out", action="store_true", help="measure on a fifth of the origins")
    options = parser.parse_args()
    for name in options.forests or TASKS:
        train(name, options.data, hold_out=options.hold_out)


if __name__ == "__main__":
    main()
