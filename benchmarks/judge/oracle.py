"""A rule for the loopback model that answers from labels: a perfect judge, which no real LLM is."""

import re
from collections import Counter, defaultdict

from purify.pipelines.core.lines import split_lines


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
        rows = [(row[1], row[2].strip()) for row in rows if row]
        votes = Counter()
        for _, text in rows:
            holders = self.places[key(text)]
            votes.update(dict.fromkeys(holders, 1 / max(1, len(holders))))
        paths = (self._best_path(rows, page) for page, _ in votes.most_common(3))
        return max(paths, default=(0, ()))[1]

    def _best_path(self, rows, page):
        """The places in order that match most rows, and as many as may be side by side."""
        best = {-2: (0, ())}
        for number, text in rows:
            following = {}
            for place in self.places[key(text)].get(page, ()):
                earlier = [
                    (s + (p + 1 == place), junk) for p, (s, junk) in best.items() if p < place
                ]
                if earlier:
                    score, junk = max(earlier, key=lambda path: path[0])
                    line, is_junk = self.lines[page][place]
                    junk += (int(number),) if number and is_junk else ()
                    following[place] = (score + 1 + (line == text), junk)
            best = following or best
        return max(best.values())
