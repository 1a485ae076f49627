"""Students of file formats 1, 2 and 3. No other module knows them.

Such a file holds cues, from format 3 an adapter, and page networks. If those are only a copy of
its release's built-in ones, they are dropped. If they were trained further they hold lessons, and
are run here, in numpy, so that the built-in network is free to change. They take today's features
by name, and 0 for one that is gone.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from purify.pipelines.core.document import Document, Section
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages import adjustments
from purify.pipelines.judges.builtin.pages.features import binding
from purify.pipelines.judges.builtin.pages.features.binding import Reading
from purify.pipelines.judges.builtin.pages.features.lines import Features, by_name, features_of
from purify.pipelines.judges.builtin.pages.guards import apply_guards, guarded_lines
from purify.pipelines.judges.builtin.pages.model import rows_of
from purify.pipelines.judges.builtin.pages.network import Weights, to_chances
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.student.margins import overruled
from purify.pipelines.judges.builtin.student.members import Members
from purify.pipelines.judges.builtin.student.rounds import Round

FORMATS = {1: (106, 26), 2: (130, 26), 3: (139, 35)}
"""How many of the names below each reads, of a line and of its markup."""
_KINDS = """space lower upper digit han stop cry comma colon quote bar dash bracket square operator
currency ellipsis sign tab link symbol shout"""
_LINE = " ".join(
    f"{x}_{y}" for x in ("share_of", "starts_with", "ends_with") for y in _KINDS.split()
)
_LINE += """ width words linear_width token_width sentences commas indented indent blank_above
blanks_above blank_below starts_like_previous starts_like_next position lines_above lines_below
window_lines window_width text_above prose_above window_prose share_of_window window_spaced_lines
window_indented_lines window_short_lines lines_since_long lines_until_long copies copy_above
copy_below pairs_seen_above pairs_seen_below pairs_seen_in_line terms_repeated terms_just_above
terms_just_below terms_in_prose term_uses_in_prose window_cohesion relative_cohesion
same_marks_above same_marks_below same_first_token_above same_first_token_below
same_first_pair_above same_first_pair_below same_last_pair_above same_last_pair_below has_year
lower_after_stop no_space_after_mark space_before_mark doubled_cry doubled_stop clock_time
numeric_date mark_inside_quote mark_outside_quote two_capitalised camel_case word_and_colon smiley
number_and_word two_plain_words markdown_links in_loose_run lines_until_loose_run
lines_since_loose_run in_strict_run lines_until_strict_run lines_since_strict_run terms_in_run
own_terms_in_run"""
_MARKUP = """after_image after_icon after_control after_frame after_rule after_break after_script
after_anchor after_outward_link table_row has_markup link_share has_link text_nodes preformatted
words_in_title path_lines path_share_of_prose path_relative_prose relative_depth in_main
text_shared_with_main steps_to_main container_prose lines_shared_with_previous
lines_shared_with_next is_headline lines_until_headline prose_since_headline
text_shared_with_headline prose_before_path path_runs tag_path_share_of_prose path_link_share
path_line_width"""
_ELEMENT = """lines single_line share_of_text root_share_of_prose share_of_prose link_share
line_width direct_prose like_siblings fills_parent share_of_parent prose_above"""
_UNTUNED = "ec3b5d89e2b9ef60"
"""The digest of the last layer of format 3's built-in network."""
_PASSAGE_LINES, _SURE, _FOREIGN_SHARE = 12, 0.9, 0.3


class OldModel(NamedTuple):
    networks: Sequence[Weights]
    row_of: Ints
    scripts: Ints
    """Those that it was trained on, as Unicode's blocks of 128."""
    guarded: bool
    taught: bool
    """Set by formats 1 and 2, whose networks were all that they learnt with."""
    file: bytes


def rounds_of(members: Members) -> tuple[Round, ...]:
    cues = members.cues("", members.header.get("guarded", True))
    return (Round(cues, adapter=members.adapter("")),)


def model_of(members: Members) -> OldModel | None:
    header, vocabulary = members.header, members.indexes("vocabulary")
    if hashlib.sha256(members.arrays["weights/verdict"].tobytes()).hexdigest()[:16] == _UNTUNED:
        return None
    shapes = _shapes(header["format"], min(len(vocabulary), 65_535))
    networks = [
        {
            name: members.get(f"weights{number or ''}/{name}", np.float16, *shape).astype(
                np.float32
            )
            for name, shape in shapes.items()
        }
        for number in range(max(1, header.get("networks", 1)))
    ]
    guarded, taught = bool(header.get("guarded", True)), bool(header["taught"])
    scripts = members.indexes("scripts", 512)
    return OldModel(networks, rows_of(vocabulary), scripts, guarded, taught, members.data)


def _shapes(version: int, words: int) -> dict[str, tuple[int, ...]]:
    (line, markup), memory, spans = FORMATS[version], 32 * (version > 1), 3 if version > 1 else 7
    found: dict[str, tuple[int, ...]] = {"embeddings": (words + 1, 16), "verdict": (48,)}
    found |= {"element": (28, 24), "element.bias": (24,), "markup": (24 + markup, 64)}
    found |= {"line": (32 + line, 64), "line.bias": (64,), "line.out": (64, 48)}
    for number in range(4):
        own = {"": (144 + memory + 10 * spans * (number > 0), 48), ".bias": (48,), ".out": (48, 48)}
        own |= {".pool": (48, 10)} if number else {}
        own |= {".note": (48, 32), ".gate": (48, 32), ".gate.bias": (32,)} if memory else {}
        found |= {f"round{number}{name}": shape for name, shape in own.items()}
    return found | ({"sieve": (48,)} if memory else {})


_ADJUSTMENTS: list[adjustments.Adjustment] = [
    adjustments.keep_one_copy_of_prose,
    adjustments.drop_labelled_ads,
    adjustments.keep_blocks_whole,
    partial(adjustments.favour_tables_under_content, odds=300),
    adjustments.keep_title,
]
"""Those that old students were trained with."""


class OldScorer(PageScorer):
    def __init__(self, old: OldModel, threshold: float | None) -> None:
        super().__init__(0.5 if old.taught and threshold is None else threshold)
        self._old, self._built_in = old, PageScorer()
        steps = [] if old.taught else _ADJUSTMENTS
        self.adjustments = steps + [apply_guards] * old.guarded

    def chances(self, documents: Sequence[Document]) -> list[Floats]:
        """The built-in network reads a text in a script that the student's never met."""
        own, usual = super().chances, self._built_in.chances
        return [(usual if self._is_foreign(one.text) else own)([one])[0] for one in documents]

    def of_window(self, reading: Reading) -> Floats:
        """The later networks are asked only in doubt, and only about the rows in question."""
        features, (first, *others) = features_of(reading), self._old.networks
        chances = to_chances(odds := _odds(first, self._old.row_of, features))
        rows, sizes = _in_question(features, odds), features.line_weights
        for asked, other in enumerate(others, 2):
            mistakes = sizes @ np.minimum(chances, 1 - chances)
            if mistakes <= 0.2 * max(1, len(odds) / 400) * (sizes @ (1 - chances) + 1):
                break
            odds[rows] += _odds(other, self._old.row_of, narrowed(features, rows))
            chances[rows] = to_chances(odds[rows] / np.float32(asked))
        return chances

    def amend_document(self, document: Document, verdict: Verdict) -> Verdict:
        """A page network would delete much of a book. So the student's and the built-in one read it
        in short passages, and a line goes only if the first is sure that it is junk, and the second
        that it is not."""
        if not self._old.taught or not document.lines:
            return verdict
        found = []
        for start in range(0, len(document.lines), _PASSAGE_LINES):
            text = "".join(document.lines[start : start + _PASSAGE_LINES])
            passage = [Document(text, section=Section(start + 1, document.line_end))]
            (own,), (usual,) = self.chances(passage), self._built_in.chances(passage)
            # If most of a passage would go, it was taken for a page's menu or footer.
            is_frame = 2 * np.count_nonzero(own > 0.5) > np.count_nonzero(own) > 1
            found.append(own * (own > _SURE) * (usual < 1 - _SURE) * (not is_frame))
        chances = np.concatenate(found) * ~(guarded_lines(document) & self._old.guarded)
        places = np.flatnonzero(chances > self.threshold)
        return overruled(verdict, places, chances[places], places)

    def _is_foreign(self, text: str) -> bool:
        if len(self._old.scripts) == 512:
            return False
        letters = np.frombuffer(text.encode("utf-32-le", "replace"), "U1")
        blocks = letters[np.strings.isalpha(letters)].view(np.uint32) >> 7
        # Latin, Han and Hangul each count as one block.
        for first, last, script in (
            (0, 4, 0),
            (60, 61, 0),
            (510, 510, 0),
            (104, 319, 104),
            (344, 431, 344),
        ):
            blocks[(blocks >= first) & (blocks <= last)] = script
        return bool((~np.isin(blocks, self._old.scripts)).sum() > _FOREIGN_SHARE * len(blocks))


def _in_question(features: Features, odds: Floats) -> Ints:
    """The rows that are not plain junk and those near their paragraphs, or else all."""
    wanted = odds < 1.5 + 0.7 * np.log1p(features.words)
    wanted |= np.convolve(wanted & (features.words >= 12), np.ones(5))[2:-2] > 0
    return np.flatnonzero(wanted | (wanted.mean() < 0.4))


def narrowed(features: Features, rows: Ints) -> Features:
    """The features of some rows, as they were among all."""
    if page := features.structure:
        bounds = np.searchsorted(rows, page.bounds)
        filled = bounds[1] > bounds[0]
        elements, labels, bounds = page.elements[filled], page.labels[filled], bounds[:, filled]
        page = replace(
            page, lines=page.lines[rows], elements=elements, labels=labels, bounds=bounds
        )
    sizes = np.diff(features.starts, append=len(features.grams))
    of_rows = ("places", "words", "numeric", "ends", "line_weights")
    return replace(
        features,
        **{name: getattr(features, name)[rows] for name in of_rows},
        grams=features.grams[np.isin(np.arange(len(sizes)), rows).repeat(sizes)],
        starts=sizes[rows].cumsum() - sizes[rows],
        spans=np.searchsorted(rows, features.spans[:, rows]),
        structure=page,
    )


def _odds(weights: Weights, row_of: Ints, features: Features) -> Floats:
    """Each row's log odds of being junk."""

    def embedded(buckets: Ints, starts: Ints) -> Floats:
        sums = np.add.reduceat(weights["embeddings"][row_of[buckets]].sum(axis=1), starts)
        return (sums / np.sqrt(np.diff(starts, append=len(buckets)))[:, None]).astype(np.float32)

    def units(name: str, inputs: list[Floats], more: Floats | float = 0) -> Floats:
        sums = np.hstack(inputs, dtype=np.float32)[:, : len(weights[name])] @ weights[name]
        return np.maximum(sums + more + weights[f"{name}.bias"], 0)

    count, of_markup = len(features.places), np.zeros(1, np.float32)
    if page := features.structure:
        labels = embedded(page.grams[:, None], page.starts)[page.labels]
        numeric = by_name(page.elements, binding.ELEMENT_NAMES, _ELEMENT.split())
        elements, changes = units("element", [labels, numeric]), np.zeros((count + 1, 24))
        elements[:, 12:] /= np.sqrt(page.bounds[1] - page.bounds[0])[:, None]
        np.add.at(changes, page.bounds, np.stack([elements, -elements]))
        numeric = by_name(page.lines, binding.MARKUP_NAMES, _MARKUP.split())
        seen = np.hstack([np.log1p(changes.cumsum(axis=0)[:-1]), numeric], dtype=np.float32)
        of_markup = seen[:, : len(weights["markup"])] @ weights["markup"]
    words = [embedded(features.grams, features.starts), embedded(features.ends, np.arange(count))]
    numeric = by_name(features.numeric, binding.NAMES, _LINE.split())
    state = units("line", [*words, numeric], of_markup) @ weights["line.out"]

    rows, odds, spans = np.arange(count), np.zeros(count, np.float32), features.spans
    if "sieve" not in weights:  # Format 1 also pools all rows above and below, and the next ten.
        more = [
            [0 * rows, rows + 1, rows - 10, rows + 1],
            [rows, count + 0 * rows, rows, rows + 11],
        ]
        spans = np.concatenate([np.clip(more, 0, count).transpose(0, 2, 1), spans], axis=2)
    sums = np.append(0, features.line_weights.cumsum(dtype=float))
    sizes = sums[spans[1]] - sums[spans[0]] + 2
    sizes[:, :-5] = sums[-1]
    for number, reach in enumerate((1, 2, 4, 1)):
        name, padded = f"round{number}", np.pad(state, ((reach, reach), (0, 0)))
        inputs = [state, padded[: -2 * reach], padded[2 * reach :]]
        if f"{name}.gate" in weights:
            gates = to_chances(state @ weights[f"{name}.gate"] + weights[f"{name}.gate.bias"])
            notes = state @ weights[f"{name}.note"]
            inputs.append(_remembered(gates[:, :16], notes[:, :16]))
            inputs.append(_remembered(gates[::-1, 16:], notes[::-1, 16:])[::-1])
        if number:
            said = state @ weights[f"{name}.pool"] * features.line_weights[rows, None]
            low, high = np.pad(said.cumsum(axis=0), ((1, 0), (0, 0)))[
                rows.searchsorted(spans[:, rows])
            ]
            inputs.append(((high - low) / sizes[rows, :, None]).reshape(len(rows), -1))
        state = state + units(name, inputs) @ weights[f"{name}.out"]
        if not number and "sieve" in weights:  # Plain junk takes an early exit.
            odds = state @ weights["sieve"]
            rows = np.flatnonzero(odds < 1.5 + 0.7 * np.log1p(features.words))
            if not len(state := state[rows]):
                return odds
    odds[rows] = state @ weights["verdict"]
    return odds


def _remembered(gates: Floats, notes: Floats) -> Floats:
    """What reaches each row of the notes above it. Each step doubles the reach."""
    kept, memory, reach = gates.copy(), notes * (1 - gates), 1
    while reach < len(notes):
        memory[reach:] += kept[reach:] * memory[:-reach]
        kept[reach:] *= kept[:-reach]
        reach *= 2
    return np.pad(memory[:-1], ((1, 0), (0, 0)))
