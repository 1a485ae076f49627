"""Makes other pages of a page, by taking lines out."""

from itertools import accumulate, compress
from random import Random

import numpy as np

from training.curriculum.lines import Lines, content_of

_BRIEF_BYTES = 250


def parts_of(lines: Lines) -> tuple[Lines, Lines, Lines]:
    """What comes before the content, the content from its first line to its last, and the rest."""
    own = [n for n, line in enumerate(lines) if not line.junk >= 0.5 and line.text.strip()] or [0]
    return lines[: own[0]], lines[own[0] : own[-1] + 1], lines[own[-1] + 1 :]


def with_gaps(lines: Lines, random: Random) -> Lines:
    """Without some runs of lines, anywhere."""
    count = len(lines)
    kept = np.ones(count, bool)
    sizes = np.array([len(line.text) if line.junk < 0.5 else 0 for line in lines])
    for _ in range(random.randint(1, 6)):
        start = random.randrange(-count // 10, count)
        run = slice(max(0, start), max(0, start + round(count * random.uniform(0, 0.3))))
        if (sizes * kept).sum() - (sizes * kept)[run].sum() > 0.25 * sizes.sum():
            kept[run] = False
    return list(compress(lines, kept.tolist()))


def shortened(lines: Lines, random: Random) -> Lines:
    """The page with less content, since short articles are the ones that clutter outweighs."""
    own = content_of(lines)
    sizes = list(accumulate(len(lines[n].text.encode(errors="replace")) for n in own))
    if len(own) < 4:
        return lines
    last = np.searchsorted(sizes, _BRIEF_BYTES * (sizes[-1] / _BRIEF_BYTES) ** random.random())
    if last >= len(own) - 2:
        return lines
    return lines[: own[last] + 1] + lines[own[random.choice([-1, -2])] + 1 :]


def plainer(lines: Lines, random: Random) -> Lines:
    """With only a few lines around the content, as a small site has."""
    head, content, foot = parts_of(lines)

    def few(part: Lines) -> Lines:
        count = random.randint(1, 14)
        start = random.randint(0, max(0, len(part) - count))
        return random.choice([part[:count], part[-count:], part[start : start + count]])

    return few(head) + content + few(foot)
