"""Finds page numbers: the chains that are proven, and the numbers that these passed over."""

from itertools import pairwise

import numpy as np

from purify.pipelines.judges.builtin.documents.breaks import feed_distances
from purify.pipelines.judges.builtin.documents.chain_proof import is_proven
from purify.pipelines.judges.builtin.documents.chains import (
    Candidate,
    Chain,
    find_chains,
    is_label,
    may_be_page_number,
    page_size,
)
from purify.pipelines.judges.builtin.documents.measured import Measured, Rows
from purify.pipelines.judges.builtin.documents.scan import DIGIT, STOP

_LEAST_PAGED, _LONG_CHAIN = 0.3, 12


def find_page_numbers(text: Measured) -> tuple[list[list[int]], list[int]]:
    """The rows of each chain that is believed, and the rows of those that nearly are."""
    numbers, feeds = text.scan.numbers(), feed_distances(text)
    chains = find_chains(text, numbers, feeds)
    believed, doubtful = [], []
    covered = np.zeros(len(text), bool)
    for chain in _page_chains(text, chains):
        rows = [member.row for member in chain]
        if covered[rows].mean() < 0.3:  # Or it counts something within the pages, as footnotes do.
            believed.append(_completed(text, chain, numbers, feeds))
            covered[rows[0] : rows[-1] + 1] = True
    for chain in chains:
        if len(chain) > 3 and not covered[chain[1].row] and page_size(chain) > 1000:
            doubtful += [member.row for member in chain if not member.family]
    return believed, doubtful


def _page_chains(text: Measured, chains: list[Chain]) -> list[Chain]:
    """The proven ones, then their like: front matter has its own, and a table can break one."""
    proven = [chain for chain in chains if is_proven(text, chain)]
    # A text is paged throughout. In a long one, a few numbers somewhere will line up by chance.
    spanned = sum(chain[-1].position - chain[0].position + page_size(chain) for chain in proven)
    if spanned < _LEAST_PAGED * text.position[-1]:
        proven = [chain for chain in proven if len(chain) >= _LONG_CHAIN]
    if not proven:
        return []
    families = {member.family for chain in proven for member in chain}
    page = page_size(max(proven, key=len))

    def is_alike(chain: Chain) -> bool:
        if chain[0].roman and not any(member.family for member in chain):
            return text.text(chain[0].row).islower()
        return len(chain) > 2 and all(member.family in families for member in chain)

    sized = [chain for chain in (*proven, *filter(is_alike, chains)) if page_size(chain) > page / 4]
    return [chain for chain in sized if page_size(chain) < 3 * page or chain in proven]


def _completed(text: Measured, chain: Chain, numbers: np.ndarray, feeds: Rows) -> list[int]:
    """With the numbers that were passed over: amid a table, or in a header that comes but once."""
    rows, page = [member.row for member in chain], page_size(chain)
    families = {member.family for member in chain}
    first, last = chain[0], chain[-1]
    start = first._replace(value=first.value - 2, position=int(first.position - 2 * page))
    end = last._replace(value=last.value + 2, position=int(last.position + 2 * page))
    model = text.lines[rows[:200]]
    for before, after in pairwise([start, *chain, end]):
        if after.value - before.value < 2:
            continue
        limits = np.searchsorted(text.position, [before.position + 1, after.position])
        between = numbers[slice(*np.searchsorted(numbers["row"], limits))]
        between = between[between["roman"] == first.roman]
        for value in range(before.value + 1, after.value):
            share = (value - before.value) / (after.value - before.value)
            expected = before.position + share * (after.position - before.position)
            fitting = []
            for family, row, _, roman, at_edge in between[between["value"] == value].tolist():
                one = Candidate(row, value, roman, family, 0, int(feeds[row]))
                if not may_be_page_number(text, one) or (text.scan.feeds and feeds[row] > 6):
                    continue
                astray = abs(text.position[row] - expected) / page
                changes = len(families - {0}) > 1 and at_edge and value > 1
                if family in families or (changes and _is_header(text, one, model, astray)):
                    fitting.append((feeds[row], astray, row))
            rows += [min(fitting)[2]] if fitting else []
    return sorted(rows)


def _is_header(text: Measured, one: Candidate, others: np.ndarray, astray: float) -> bool:
    """Whether it is set as the other headers are, or stands alone just where a page should end."""
    line = text.lines[one.row]
    if line["last"] == STOP or not line["words"] or is_label(text, one):
        return False
    if np.mean(others["gap"] >= 4) > 0.6:
        return bool(line["gap"] >= 4)
    if line["first"] == DIGIT and line["last"] != DIGIT:
        return False  # So a heading is numbered.
    alone = line["after_blank"] and astray < 0.25 and one.row + 1 < len(text)
    alone = alone and text.lines["after_blank"][one.row + 1]
    return bool(line["width"] < 70 and (alone or line["opening"] in others["opening"]))
