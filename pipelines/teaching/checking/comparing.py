"""Compares a judge's deletions with an LLM's, word by word."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from purify.pipelines.cleaning import purify
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError, JudgeError
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.llm.judge import LlmJudge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.sampling.documents import Excerpt, draw_by_length
from purify.pipelines.sampling.files import Sample
from purify.pipelines.stats.stats import shortened
from purify.pipelines.teaching.checking.intervals import Draw, Interval, share_of
from purify.pipelines.teaching.checking.report import Alternative, Disagreement, Report
from purify.pipelines.teaching.evaluation.scoring import words

Deleted = Collection[int] | NoVerdict
Deleting = Callable[[Sequence[Document]], list[Deleted]]
Setting = tuple[str, float | str]

_WORST = _FAILURES_SHOWN = 10
_LINES_SHOWN, _LINE_CHARACTERS = 3, 200
_OTHER_SETTINGS: tuple[Setting, ...] = (
    *(("threshold", value) for value in (0.3, 0.45, 0.75, 0.9)),
    *(("kind", value) for value in ("page", "document")),
)
_WORTH_A_STUDENT = 0.03
"""Of all words, misjudged."""


class _Judged(NamedTuple):
    excerpt: Excerpt
    draw: Draw
    junk: Collection[int]
    words: dict[int, int]
    """How many each line has."""


class _Tally(NamedTuple):
    lost: int
    content: int
    left: int
    junk: int


def deleting(judge: Judge) -> Deleting:
    return lambda documents: [
        result if isinstance(result, NoVerdict) else result.deleted
        for result in purify(documents, judge)
    ]


def other_settings(settings: JudgeSettings) -> dict[Setting, JudgeSettings]:
    """Those that can be tried for free."""
    return {
        (name, value): replace(settings, **{name: value})  # type: ignore[arg-type]
        for name, value in (_OTHER_SETTINGS if settings.chosen_judge() == "local" else ())
        if getattr(settings, name) != value
    }


def check(
    sample: Sample,
    size: int,
    run: Deleting,
    others: Mapping[Setting, Deleting],
    referee: LlmJudge,
    seed: int = 0,
) -> Report:
    """`run` gives the deletions that are checked. The referee sees `size` documents or excerpts."""
    failures = [failure.message for failure in sample.failures]
    if not (drawn := draw_by_length(sample, size, seed)):
        raise InputError(failures[0] if failures else "the input holds no text")
    excerpts, groups = [excerpt for excerpt, _ in drawn], sample.groups
    own = _once_each(run, excerpts)
    verdicts = referee.judge(
        [excerpt.document for excerpt in excerpts], [excerpt.numbers for excerpt in excerpts]
    )
    judged, tallies, found = [], [], []
    for index, ((excerpt, chance), deleted, verdict) in enumerate(
        zip(drawn, own, verdicts, strict=True)
    ):
        if isinstance(deleted, NoVerdict) or isinstance(verdict, NoVerdict):
            reasons = (each.reason for each in (deleted, verdict) if isinstance(each, NoVerdict))
            failures.append(f"{excerpt.document.place}: {next(reasons)}")
            continue
        group, lines = groups[excerpt.group], excerpt.document.lines
        stages = (group.file, group.file_chance), (excerpt.group, group.chance), (index, chance)
        counts = {number: len(words(lines[number - 1])) for number in excerpt.numbers}
        judged.append(_Judged(excerpt, Draw(stages, group.scale / chance), verdict.deleted, counts))
        tallies.append(_tally(judged[-1], deleted))
        found.append(_disagreement(judged[-1], deleted, tallies[-1]))
    if not judged:
        raise JudgeError(f"no document of the sample got a verdict: {failures[-1]}")

    lost, left, in_output, *errors = _shares(judged, tallies)
    wrong = sum(each.estimate for each in errors)
    alternatives, advice = _what_to_try(judged, others, lost.estimate, wrong)
    return Report(
        documents=len(judged),
        files=len(sample.readings),
        content_lost=lost,
        junk_left=left,
        junk_in_output=in_output,
        worst=_worst(found),
        alternatives=alternatives,
        advice=advice,
        failures=failures[:_FAILURES_SHOWN],
        failed=len(failures),
        notes=_notes(sample, size),
    )


def _once_each(run: Deleting, excerpts: Sequence[Excerpt]) -> list[Deleted]:
    """A long document is judged whole, as in a run, however many of its excerpts were drawn."""
    documents = {id(excerpt.document): excerpt.document for excerpt in excerpts}
    deleted = dict(zip(documents, run(list(documents.values())), strict=True))
    return [deleted[id(excerpt.document)] for excerpt in excerpts]


def _tally(judged: _Judged, deleted: Deleted) -> _Tally:
    lost = content = left = junk = 0
    for number, count in judged.words.items():
        is_gone = isinstance(deleted, NoVerdict) or number in deleted
        if number in judged.junk:
            junk, left = junk + count, left + count * (not is_gone)
        else:
            content, lost = content + count, lost + count * is_gone
    return _Tally(lost, content, left, junk)


def _shares(judged: Sequence[_Judged], tallies: Sequence[_Tally]) -> list[Interval]:
    """Content lost, junk left and junk in the output; then, of all words, misjudged and lost."""
    pairs = [
        (
            (each.lost, each.content),
            (each.left, each.junk),
            (each.left, each.left + each.content - each.lost),
            (each.lost + each.left, each.content + each.junk),
            (each.lost, each.content + each.junk),
        )
        for each in tallies
    ]
    draws = [each.draw for each in judged]
    return [
        share_of([part for part, _ in own], [whole for _, whole in own], draws)
        for own in zip(*pairs, strict=True)
    ]


def _disagreement(judged: _Judged, deleted: Collection[int], tally: _Tally) -> Disagreement:
    document = judged.excerpt.document

    def longest(is_junk: bool) -> list[str]:
        own = (n for n in judged.words if (n in judged.junk) == is_junk != (n in deleted))
        numbers = sorted(filter(judged.words.get, own), key=lambda n: -judged.words[n])
        return [
            shortened(document.lines[n - 1].strip(), _LINE_CHARACTERS)
            for n in numbers[:_LINES_SHOWN]
        ]

    in_all = tally.content + tally.junk
    return Disagreement(
        document.name, document.row, tally.lost, tally.left, in_all, longest(False), longest(True)
    )


def _worst(found: Sequence[Disagreement]) -> list[Disagreement]:
    """Content that is lost counts double."""
    wrong = [each for each in found if each.lost_words or each.left_words]
    return sorted(wrong, key=lambda each: -2 * each.lost_words - each.left_words)[:_WORST]


def _what_to_try(
    judged: Sequence[_Judged], others: Mapping[Setting, Deleting], lost: float, wrong: float
) -> tuple[list[Alternative], list[str]]:
    """`wrong` is the share of words that were misjudged, where those lost count double."""
    tried: dict[Alternative, float] = {}
    for (name, value), run in others.items():
        deleted = _once_each(run, [each.excerpt for each in judged])
        shares = [each.estimate for each in _shares(judged, list(map(_tally, judged, deleted)))]
        tried[Alternative(name, value, *shares[:2])] = shares[3] + shares[4]
    # A gain of less than a tenth may be chance, as the best of several is taken.
    better = [each for each in tried if tried[each] < 0.9 * wrong]
    near = [each for each in tried if tried[each] < 1.5 * wrong]
    safer = [each for each in near if each.content_lost < 0.6 * lost and lost > 0.005]
    picks = {
        min(own, key=tried.__getitem__): does
        for own, does in ((safer, "loses less"), (better, "agrees more"))
        if own
    }
    advice = [
        f"--{each.option} {each.value} {does} on this sample: "
        f"{each.content_lost:.1%} of content lost, and {each.junk_left:.1%} of junk left."
        for each, does in picks.items()
    ]
    if min([wrong, *tried.values()]) > _WORTH_A_STUDENT:
        advice.append(
            "If the model is right about the worst documents, have it teach a student, "
            "and check that."
        )
    return list(tried), advice or ["Nothing: no other setting did clearly better."]


def _notes(sample: Sample, size: int) -> list[str]:
    notes = []
    if len(sample.documents) < size and sample.share < 1:
        notes.append(f"The files that were opened held fewer than {size:,} documents.")
    if shares := [each.share for each in sample.readings.values() if each.share < 1]:
        notes.append(
            f"{len(shares):,} of the files were too large to read to their ends, so the figures "
            f"are those of their starts ({min(shares):.0%} of one, at the least)."
        )
    return notes
