"""A rule for the loopback model that answers from labels: a perfect judge, which no real LLM is."""

import re
from collections import Counter, defaultdict

from purify.pipelines.core.lines import split_lines

SUMMARY = re.compile(r"(.*?) \| .* \[…\] .* \((\d+) lines\)")
"""A row that stands for a run of lines. It goes if most of them are junk."""


def key(line):
    """What survives of a line when it is shortened to serve as context."""
    return "".join(line.strip()[:25].split())


class Oracle:
    """Sees only the prompt, so it must find which lines of which page it is being shown."""

    def __init__(self, pages):
        self.lines, self.places = [], defaultdict(lambda: defaultdict(list))
        for index, page in enumerate(pages):
            junk, numbered = set(page["junk"]), enumerate(split_lines(page["text"]), 1)
            self.lines.append([(line.strip(), n in junk) for n, line in numbered if line.strip()])
            for place, (line, _) in enumerate(self.lines[-1]):
                self.places[key(line)][index].append(place)

    def __call__(self, request):
        return [number for part in request.text.split("\n=====\n") for number in self._junk(part)]

    def _junk(self, part):
        rows = [re.match(r"(?:(\d+):|> )(.*)", row, re.S) for row in part.split("\n")]
        rows = [(row[1], self._unmarked(row[2].strip())) for row in rows if row]
        votes = Counter()
        for _, text in rows:
            holders = self.places[key(text)]
            votes.update(dict.fromkeys(holders, 1 / max(1, len(holders))))
        paths = (self._best_path(rows, page) for page, _ in votes.most_common(3))
        return max(paths, default=(0, ()))[1]

    def _unmarked(self, text):
        is_link = text.startswith("[") and text.endswith("]") and not self.places.get(key(text))
        return text[1:-1] if is_link else text

    def _candidates(self, text, page):
        """The lines that a row may stand for, as ranges of places."""
        if summary := SUMMARY.fullmatch(text):
            lines, size = self.lines[page], int(summary[2])
            starts = [n for n, (line, _) in enumerate(lines) if line.startswith(summary[1])]
            return [range(start, min(start + size, len(lines))) for start in starts]
        return [range(place, place + 1) for place in self.places[key(text)].get(page, ())]

    def _best_path(self, rows, page):
        """The places in order that match most rows, and as many as may be side by side."""
        best = {-2: (0, ())}
        for number, text in rows:
            following = {}
            for run in self._candidates(text, page):
                place = run[0]
                earlier = [
                    (s + (p + 1 == place), junk) for p, (s, junk) in best.items() if p < place
                ]
                if earlier:
                    score, junk = max(earlier, key=lambda path: path[0])
                    line, _ = self.lines[page][place]
                    is_junk = 2 * sum(self.lines[page][n][1] for n in run) > len(run)
                    junk += (int(number),) if number and is_junk else ()
                    following[run[-1]] = (score + 1 + (line == text), junk)
            best = following or best
        return max(best.values())
