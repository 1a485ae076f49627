"""Fits the model of lines' wording: written lines of each role, against real texts' lines."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression

from purify.pipelines.judges.builtin.documents.ngrams import (
    CREDIT,
    LEAD,
    NOTICE,
    PITCH,
    PLEA,
    ROLES,
    STEPS,
    WIDEST,
    ngrams,
)
from purify.pipelines.judges.builtin.documents.series import Values
from purify.pipelines.judges.builtin.documents.topics import scan
from training.documents.material import (
    FOLDS,
    Bodies,
    Body,
    fold_of,
    is_chinese,
    origin_of,
    training_rows,
    written,
)
from training.documents.serials import disguised
from training.forests import Arrays

_CONTENT, _CHAT = -1, -2
"""The second is the content of posts and pages, which speaks to its readers as no story does."""
_ROLE_OF = {
    **dict.fromkeys(("notice", "links"), NOTICE),
    **dict.fromkeys(("head", "foot"), PLEA),
    **dict.fromkeys(("credits", "sources", "bio", "cited"), CREDIT),
    "advertised": PITCH,
    "onward": LEAD,
    "reading": LEAD,
}
"""By the first word of a sort of written lines. The other sorts are content."""
_UNTAUGHT = ("remnant", "address", "label", "menu", "titles")
"""Their place tells whether these are junk, and their words do not."""
_AKIN = {
    (NOTICE, _CHAT): 0.2,
    (NOTICE, PLEA): 0.15,
    (PLEA, NOTICE): 0.1,
    (PITCH, PLEA): 0.1,
    (PLEA, PITCH): 0.1,
}
"""How much a role learns from the lines of another."""
_OF_WORDS = 0.5
"""A word alone is trusted less than a pair, as it is more often there by chance."""
_SLOTS, _MOST_NGRAMS, _LINES_A_TEXT = 1 << 17, 50_000, 14
_TRADITIONAL = {ord(pair[0]): pair[1] for pair in " ".join(written("characters")["pairs"]).split()}


class _Line(NamedTuple):
    text: str
    role: int
    weight: float
    fold: int


def fit_wordings(data: Path, random: Random) -> list[Arrays]:
    """A model without each fold, and last one that saw them all."""
    lines = list(_written_lines(Bodies(data, random), random))
    # A page's reference may have kept a plea.
    junk = {_letters(line.text) for line in lines if line.role >= 0}
    real = [line for line in _real_lines(data, random) if _letters(line.text) not in junk]
    lines += [*_paragraphs(lines, random), *real]
    lines = [line for line in lines if re.search(r"\w", line.text) and len(line.text) < WIDEST / 2]
    rows = ngrams(scan("\n".join(line.text for line in lines)))
    keys, columns = np.unique(np.concatenate(rows), return_inverse=True)
    sizes = np.array(list(map(len, rows)))
    values = np.repeat(sizes**-0.25, sizes)
    places = columns.astype(np.int32), np.append(0, sizes.cumsum()).astype(np.int32)
    table = csr_array((values, *places), shape=(len(lines), len(keys)))
    table.sum_duplicates()
    is_common = np.bincount(table.indices) > 2
    keys = keys[is_common]
    table = hstack([table[:, is_common], csr_array(np.sqrt(sizes)[:, None])], "csr")
    trust = np.append(np.where(keys >> 31, 1, _OF_WORDS), 10)
    _, roles, weights, folds = map(np.array, zip(*lines, strict=True))
    models = []
    for fold in range(FOLDS + 1):
        found = np.zeros((len(keys) + 2, ROLES))
        for role in range(ROLES):
            shares = [_AKIN.get((role, x), x == role or x < 0) for x in roles.tolist()]
            own = weights * shares * (folds != fold)
            found[:, role] = _fit(table[own > 0], roles[own > 0] >= 0, own[own > 0], trust)
        models.append(_hashed(keys, found))
    return models


def _letters(line: str) -> str:
    return re.sub(r"\W", "", line.lower())


def _fit(table: csr_array, has_role: Values, weights: Values, trust: Values) -> Values:
    """The weights and the bias. As in NBSVM, an n-gram that leans to the role is freer to count.

    One that leans the other way is less so, since real pleas name any subject.
    """
    counts = [((weights * side) @ table)[:-1] for side in (has_role, ~has_role)]
    ours, others = (each / each.sum() + 1 / len(each) for each in counts)
    leaning = np.append(np.log(ours / others), 0)
    scale = (np.maximum(leaning, -0.4 * leaning) + 0.1) * trust
    model = LogisticRegression(C=1.5, solver="liblinear", intercept_scaling=10, tol=1e-3)
    model.fit(table.multiply(scale).tocsr(), has_role, weights * (1 + 2 * has_role))
    return np.append(model.coef_ * scale, model.intercept_)


def _hashed(keys: Values, weights: Values) -> Arrays:
    """Of the n-grams that share a slot, the weightiest stays."""
    order = np.argsort(np.abs(weights[:-2]).max(axis=1))[-_MOST_NGRAMS:]
    table, stored = np.zeros(_SLOTS, np.uint32), np.zeros((_SLOTS + 2, ROLES), np.int16)
    slots = keys[order] % _SLOTS
    table[slots] = keys[order]
    stored[slots] = np.round(weights[order] * 16) * STEPS / 16  # Coarse steps compress better.
    stored[-2:] = weights[-2:] * STEPS
    return {"keys": table, "weights": stored}


def _written_lines(bodies: Bodies, random: Random) -> Iterator[_Line]:
    for name, usual in (("posts", _CHAT), ("serials", _CONTENT)):
        for sort, forms in written(name).items():
            first = sort.split()[0]
            role = usual if sort == "cited" else _ROLE_OF.get(first, usual)
            # Leads are few, and English lines stand against far more real ones.
            weight = 1.5 * (1 + 2 * (role == LEAD) + 2 * sort.endswith("en"))
            for index, form in enumerate(forms if first not in _UNTAUGHT else ()):
                for _ in range(count := 8 + 5 * form.count("|")):
                    body = bodies.one("pages zh" if sort.endswith("zh") else "pages")
                    for line, own, share in _variants(form, first, role, body, random):
                        yield _Line(line, own, share * weight / count**0.5, index % FOLDS)


def _variants(
    form: str, sort: str, role: int, body: Body, random: Random
) -> Iterator[tuple[str, int, float]]:
    """Each with its role, and its share of the weight."""
    url = disguised(body.filled("{url}", random), random)
    line = body.filled(form, random, {"url": url} if role == NOTICE else {})
    line = line.translate(_TRADITIONAL) if random.random() < 0.2 else line
    yield line, role, 1 / 2
    if sort == "reading":  # It may as well head a text's own sources.
        yield line, CREDIT, 1 / 2
    # A line's sentences are judged apart too, and real lines mix clauses anew.
    part = random.choice(re.split(r"[，。！？]|[.!?;] ", line))
    if part != line and len(part.encode()) > 14:
        yield part, role, 1 / 6
    # Real lines also name their subject.
    if role in (PLEA, PITCH, LEAD) and len(line.encode()) > (24 if role == LEAD else 11):
        yield " ".join(random.sample([line, body.title(random, 7)], 2)), role, 1 / 3
    if sort == "credits":
        yield f"{line} {body.title(random, 7)}", role, 1 / 3


def _paragraphs(lines: list[_Line], random: Random) -> Iterator[_Line]:
    """The written lines are short, while many chatty sentences together are still no plea."""
    for fold, (role, count) in product(range(FOLDS), ((_CHAT, 600), (PITCH, 150))):
        own = [x.text for x in lines if (x.role, x.fold) == (role, fold) and is_chinese(x.text)]
        for _ in range(count):
            yield _Line("".join(random.sample(own, random.randint(2, 6))), role, 0.3, fold)


def _real_lines(data: Path, random: Random) -> Iterator[_Line]:
    """Chinese is scarce there, so all of it is taken."""
    for row in training_rows(data):
        junk = set() if "reference" in row else {*row.get("junk", ()), *row.get("either", ())}
        text = row.get("reference") or ("" if "url" in row else row["text"])
        lines = [x.strip() for n, x in enumerate(text.split("\n"), 1) if n not in junk]
        lines, fold = list(dict.fromkeys(lines)), fold_of(origin_of(row))
        if is_chinese(text):
            lines = [part for x in lines for part in re.findall(r".{1,120}(?:。|$)", x)]
            # A wrapped paragraph may end in a line of a word or two.
            lines += [x[-random.randint(2, 6) :] for x in lines if random.random() < 0.3]
            lines += [x.translate(_TRADITIONAL) for x in lines if random.random() < 0.2]
        else:
            lines = random.sample(lines, min(len(lines), _LINES_A_TEXT + len(lines) // 6))
        role = _CHAT if "url" in row and row["set"] != "news" else _CONTENT
        yield from (_Line(line, role, 0.5, fold) for line in lines)
