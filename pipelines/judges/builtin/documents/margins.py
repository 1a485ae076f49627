"""The signs of running headers, footers and stamps: they recur page by page, and only so."""

import numpy as np

from purify.pipelines.judges.builtin.arrays import Flags
from purify.pipelines.judges.builtin.documents.measured import (
    NONE,
    Measured,
    Rows,
    Suspects,
    last_of,
    next_of,
    totals,
)
from purify.pipelines.judges.builtin.documents.scan import LOWER
from purify.pipelines.judges.builtin.documents.series import Series, Values
from purify.pipelines.judges.builtin.documents.topics import ADDRESS, LEGAL_TERMS, PAGE, STAMP

_ZONE, _WIDEST, _SHORTEST_PAGE, _FAR = 6, 220, 700, 9
_CHANCE_CUTS = 2.5


def margins(text: Measured, numbered: Rows, values: Rows) -> Suspects:
    """`numbered` are the rows of the page numbers that are believed, which have these `values`."""
    lines = text.lines
    is_number = np.zeros(len(text), bool)
    is_number[numbered] = True
    is_rule = (lines["letters"] + lines["digits"] == 0) & ~is_number
    # Without form feeds, pages part at their numbers, or else at a converter's rules.
    ruled = is_rule & lines["after_blank"] & (lines["opener"] == ord("-")) & (text.width < 9)
    marks = is_number if len(numbered) or text.scan.feeds else ruled
    is_paged = bool(text.scan.feeds or marks.any())
    if not is_paged and (len(text) < 30 or text.prose_share < 0.4 or not text.wrap_width):
        return NONE
    if not text.scan.feeds and text.fresh_share < 0.4:  # A log or a table.
        return NONE
    page = (lines["after_feed"] if text.scan.feeds else marks).cumsum()
    opens = lines["after_feed"] | np.append(True, marks[:-1])
    top, bottom = last_of(opens), next_of(np.append(opens[1:], True))
    counted = totals(~(is_number | is_rule))
    below, above = counted[:-1] - counted[top], counted[bottom + 1] - counted[1:]
    depth, key = (
        np.minimum(below, above),
        np.where(lines["letters"], lines["wording"], lines["exact"]),
    )
    possible = (text.width <= _WIDEST) & ~is_number & ~is_rule
    recurs, astray = (
        _recurring(text, key, possible, (depth < _ZONE) & is_paged),
        _astray(text, numbered, values),
    )
    if not (text.scan.feeds or len(numbered)):  # With so little to go by, only exact copies count.
        recurs &= text.copies == text.rewordings
        possible &= recurs & (2 * text.copies > page[-1])
    rows = np.flatnonzero(possible & (recurs | (astray < _FAR) | ((depth == 0) & is_paged)))
    if not len(rows):
        return NONE
    series, fresh = Series(text, rows, key[rows]), totals(~(recurs | is_number | is_rule))
    covered = np.minimum(fresh[rows] - fresh[top[rows]], fresh[bottom[rows] + 1] - fresh[rows + 1])
    before, after = (rows[series.member(series.rank + step)] for step in (-1, 1))
    at_top, pages = below[rows] <= above[rows], page[-1] + 1
    # The rows that stand in the same place on their pages.
    place = np.where(at_top, below[rows], -1 - above[rows]).clip(-_ZONE, _ZONE)
    peers = Series(text, rows, 2 * place + is_number[np.where(at_top, top[rows] - 1, bottom[rows])])
    nearby = [peers.member(peers.rank + step) for step in (-2, -1, 1, 2)]
    texts = [text.text(row) for row in rows.tolist()]
    endings = np.array([hash(line[-16:]) for line in texts])
    cells = np.append((lines["gap"] >= 3) & ~lines["after_blank"], False)

    def shared(of_rows: Values) -> Values:
        return np.asarray(sum((of_rows[one] == of_rows) & (rows[one] != rows) for one in nearby))

    signs = {
        **text.shape_of(rows),
        **series.spacing(),
        **series.interruption(),
        "breaks": 2 * bool(text.scan.feeds) + bool(len(numbered)) - (not is_paged),
        "pages": pages,
        "page_size": text.position[-1] / pages,
        "depth": depth[rows].clip(max=_FAR),
        "at_top": at_top,
        "is_first_row": rows < 2,
        "after_blank": lines["after_blank"][rows],
        "before_blank": np.append(lines["after_blank"][1:], True)[rows],
        "covered": covered.clip(max=_FAR),
        "uncovered": series.mean(covered == 0),
        "outermost": series.mean(depth[rows] == 0),
        "near_breaks": series.mean(depth[rows] < _ZONE),
        "stack": next_of(~recurs)[rows] - last_of(~recurs)[rows],
        "of_pages": series.size / pages,
        "of_its_pages": series.size / (series.extent(page[rows]) + 1),
        "same_numbers": text.copies[rows] / text.rewordings[rows],
        "copies_elsewhere": text.rewordings[rows] / series.size,
        "rank": series.rank.clip(max=2),
        "pages_since": np.where(before < rows, page[rows] - page[before], _FAR).clip(max=_FAR),
        "pages_until": np.where(after > rows, page[after] - page[rows], _FAR).clip(max=_FAR),
        "depth_before": np.where(before < rows, depth[before], -1).clip(max=_FAR),
        "peers_recur": peers.mean(series.size > 1) * peers.size / pages,
        "peers_after_feed": peers.mean(lines["after_feed"][rows]),
        "peers_set_apart": peers.mean(lines["gap"][rows] >= 4),
        "same_as_peers": shared(key[rows]),
        "opens_as_peers": shared(lines["opening"][rows]),
        "ends_as_peers": shared(endings),
        "heads_table": (lines["gap"][rows] >= 3) & cells[rows + 1],
        "astray": astray[rows],
        "numbers_worded": np.mean(lines["letters"][numbered] > 9) if len(numbered) else 0,
        "says_page": text.about(PAGE)[rows],
        "is_wrapped": text.wrap_width > 0,
        "beside_number": is_number[(rows + 1).clip(max=len(text) - 1)] | is_number[rows - 1],
        "recurring_above": rows - 1 - last_of(text.rewordings == 1)[rows - 1].clip(max=rows - 1),
        "recurring_below": np.append(next_of(text.rewordings == 1)[1:], len(text))[rows] - rows - 1,
        "has_colon": [": " in line for line in texts],
        "stamped": text.about(STAMP)[rows],
        "legal": text.about(LEGAL_TERMS | ADDRESS)[rows],
    }
    # A section's title stands where its header later will, on the page that opens it.
    is_title = (
        (series.rank == 0) & at_top & (page[after] > page[rows]) & (lines["digits"][rows] == 0)
    )
    is_title &= (series.size < 0.7 * pages) & (series.size == text.rewordings[rows]) & is_paged
    # With no sign of pages, a line is a header only if it cuts into sentences again and again.
    wanted = ~is_title & (is_paged | (np.asarray(signs["cut_count"]) > _CHANCE_CUTS))
    own = {name: np.broadcast_to(values, len(rows))[wanted] for name, values in signs.items()}
    return Suspects(rows[wanted], own)


def _recurring(text: Measured, key: Values, possible: Flags, near: Flags) -> Flags:
    """The rows whose copies stand mostly near breaks, or a page apart all through the text."""
    found = np.zeros(len(text), bool)
    rows = np.flatnonzero(possible & (text.rewordings > 1))
    if len(rows):
        series = Series(text, rows, key[rows])
        at_breaks, extent = (
            series.mean(near[rows]) * series.size,
            series.extent(text.position[rows]),
        )
        spread = (extent > _SHORTEST_PAGE * (series.size - 1)) & (2.5 * extent > text.position[-1])
        spread &= (
            (series.size > 3 - near.any())
            & (text.lines["first"][rows] != LOWER)
            & (extent < 20 * _SHORTEST_PAGE * series.size)
        )
        found[rows] = spread | (at_breaks >= np.maximum(1.5, 0.5 * (series.size - 2)))
    return found


def _astray(text: Measured, numbered: Rows, values: Rows) -> Values:
    """For a row with a number that the page numbers skip: how many pages from where it is due."""
    found = np.full(len(text), float(_FAR))
    if len(numbered) > 1:
        numbers, at = text.scan.numbers(), text.position[numbered]
        numbers = numbers[numbers["at_edge"] & ~np.isin(numbers["value"], values)]
        size, here = np.median(np.diff(at)), text.position[numbers["row"]]
        after = np.searchsorted(numbered, numbers["row"])
        for known in ((after - 1).clip(0), after.clip(max=len(at) - 1)):
            pages = numbers["value"] - values[known]
            off = abs((here - at[known]) / size - pages)
            fits = (abs(pages) < 5) & (off < 1.5) & (pages * (here - at[known]) > 0)
            np.minimum.at(found, numbers["row"][fits], off[fits])
    return found
