"""From documents to questions, and from questions to requests."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import orjson

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.builtin.judge import BuiltinJudge
from purify.pipelines.judges.builtin.kinds.classifier import kind_of
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.llm.ledger.notes import Note
from purify.pipelines.judges.llm.prompting.abridging import Abridged, abridge
from purify.pipelines.judges.llm.prompting.prompt import (
    ON_ABRIDGING,
    ON_MIXED_LINES,
    SEPARATOR,
    Prompt,
)
from purify.pipelines.judges.llm.prompting.tokens import tokenizer
from purify.pipelines.judges.llm.prompting.windows import Cutter, PromptWindow
from purify.pipelines.judges.llm.provider.client import server_url
from purify.pipelines.options.llm import LlmSettings

_FORMAT = 1
"""Raise it when the same settings and text could get another verdict, or a Note changes."""
_MOST_SHARERS = 32


@dataclass(eq=False)
class Question:
    """Which of a window's lines should go?"""

    window: PromptWindow
    key: str
    note: Note = field(default_factory=Note)
    usage: Usage = field(default_factory=Usage)
    other_keys: tuple[str, ...] = ()
    """Where an answer may be found that is as good as one under `key`."""
    company: str | None = None
    """Names the windows that it shares a request with."""
    runs: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """The lines that a row sums up, by the row's number."""
    earlier: Sequence["Question"] = ()
    """On a document's first question: all that releases before 0.3 asked about the document."""
    whole_key: str | None = None
    """On an abridged document's first question: where the verdict on all of it is kept.

    The built-in judge shapes the windows, so a later release may cut others from the same text.
    """

    @property
    def deleted(self) -> Iterator[int]:
        """The numbers of the lines that its verdict names."""
        yield from self.note.get("lines", ())
        for position in self.note["delete"]:
            number = self.window.owned[position - 1].number
            yield from self.runs.get(number, (number,))

    def note_among(self, notes: Mapping[str, Note]) -> Note:
        return next((notes[key] for key in (self.key, *self.other_keys) if key in notes), Note())

    @property
    def settled(self) -> bool:
        return "delete" in self.note or "failed" in self.note

    @property
    def lasting_note(self) -> Note:
        """After a failure, the next run starts afresh."""
        return {} if "failed" in self.note else self.note

    def join(self, halves: Sequence["Question"]) -> None:
        """Take the answer and the cost from the questions that this one was halved into."""
        self.usage = sum((half.usage for half in halves), self.usage)
        if failed := next((half for half in halves if "failed" in half.note), None):
            self.note = failed.note
            return
        positions: list[int] = []
        offset = 0
        for half in halves:
            positions += [offset + position for position in half.note["delete"]]
            offset += len(half.window.owned)
        self.note = {"delete": positions, "clipped": sum(half.clipped for half in halves)}

    @property
    def clipped(self) -> int:
        return self.note.get("clipped") or sum(row.clipped for row in self.window.owned)


class Planner:
    def __init__(
        self,
        settings: LlmSettings,
        criteria: str | None,
        kind: str | None = None,
        *,
        only_criteria: bool = False,
    ) -> None:
        self.settings, self._kind = settings, None if kind == "auto" else kind
        size = min(settings.window_tokens, settings.tpm or settings.window_tokens)
        self._abridges = settings.abridge and not (criteria or "").strip()
        advice = f"{ON_MIXED_LINES} {ON_ABRIDGING}" if self._abridges else ON_MIXED_LINES
        self.prompt = Prompt(criteria, size, only_criteria=only_criteria, advice=advice)
        self._earlier_prompt = None if only_criteria else Prompt(criteria, size)
        model = [server_url(settings.base_url), settings.model]

        def fingerprint(prompt: Prompt, *, share: bool) -> str:
            shaping = [
                *(_FORMAT, prompt.instructions, *model),
                *(size, share, settings.reply_shape, settings.extra_body or {}),
                # Only a kind that the user forced is in the key, so that cached verdicts survive a
                # new classifier.
                *filter(None, [self._kind]),
            ]
            return _digest(orjson.dumps(shaping, option=orjson.OPT_SORT_KEYS))

        self.fingerprint = fingerprint(self.prompt, share=settings.share)
        self._key_prefixes = (fingerprint(self.prompt, share=False),)
        earlier = self._earlier_prompt or self.prompt
        self._earlier_prefixes = [fingerprint(earlier, share=share) for share in (True, False)]
        self.count_key = _digest(orjson.dumps(["count", *model]))
        """Where the ledger keeps how this model's count of tokens compares with ours."""

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter(tokenizer(), self.prompt.room(tokenizer()))

    @cached_property
    def _earlier_cutter(self) -> Cutter | None:
        prompt = self._earlier_prompt
        return Cutter(tokenizer(), prompt.room(tokenizer())) if prompt else None

    @cached_property
    def _builtin(self) -> BuiltinJudge:
        return BuiltinJudge(PageScorer(), self._kind)

    def questions(
        self, documents: Sequence[Document], wanted: Sequence[Collection[int]] | None
    ) -> Iterator[list[Question]]:
        """For each document, a question a window."""
        choices: Sequence[Collection[int] | None] = wanted or [None] * len(documents)
        for document, lines in zip(documents, choices, strict=True):
            kind = kind_of(document, self._kind)[0] if lines is None or lines else ""
            shown, runs = Abridged(document, {})
            if self._abridges and kind:
                sums_up = kind == "page" and lines is None and not document.section
                shown, runs = abridge(document, kind, self._builtin if sums_up else None)
            windows = self.cutter.windows(shown, lines)
            questions = [_question(replace(w, kind=kind), self._key_prefixes) for w in windows]
            for question in questions:
                question.runs = runs
            if questions and self._abridges and lines is None:
                questions[0].whole_key = self._whole_key(document)
            if questions and (cutter := self._earlier_cutter):
                windows = [replace(w, kind=kind) for w in cutter.windows(document, lines)]
                questions[0].earlier = [self._earlier_question(w, cutter.room) for w in windows]
            yield questions

    def _whole_key(self, document: Document) -> str:
        section = document.section
        around = ascii((section.before, section.after)) if section else ""
        text = f"whole {self._key_prefixes[0]}{around}{document.line_end}{document.text}"
        return _digest(text.encode(errors="surrogatepass"))

    def _earlier_question(self, window: PromptWindow, room: int) -> Question:
        """The question as releases before 0.3 asked it.

        They shared requests by default, and did not record with which documents. So their verdict
        on a small window is used only if it was not shared, or with --share.
        """
        shared, alone = self._earlier_prefixes
        is_trusted = self.settings.share or 2 * self._size(window) > room
        return _question(window, (shared, alone) if is_trusted else (alone,))

    def _size(self, window: PromptWindow) -> int:
        """In a shared request, which takes only windows of up to half its room."""
        return window.most_tokens + self._separator[0]

    def halves(self, question: Question) -> list[Question]:
        return [_question(half, self._key_prefixes) for half in self.cutter.halves(question.window)]

    def share(self, questions: Sequence[Question]) -> None:
        """With --share, group the small windows, and put each group into its windows' cache keys.

        One document can sway the answer on another, so the answer is valid only for that group.
        """
        if not self.settings.share:
            return
        companies: dict[str, str] = {}
        unsettled = {question.key: question for question in questions if not question.settled}
        for group in self._packed(unsettled.values()):
            if len(group) > 1:
                keys = [question.key for question in group]
                companies |= dict.fromkeys(keys, _digest("".join(keys).encode()))
        for question in questions:
            if company := companies.get(question.key):
                question.company = company
                question.other_keys = (question.key, *question.other_keys)
                question.key = _digest(f"{company}{question.key}".encode())

    def groups(self, questions: Iterable[Question]) -> list[list[Question]]:
        """The questions of each request."""
        groups: dict[str, list[Question]] = {}
        for question in questions:
            company = None if question.note.get("alone") else question.company
            groups.setdefault(company or question.key, []).append(question)
        return list(groups.values())

    def _packed(self, questions: Iterable[Question]) -> list[list[Question]]:
        """The small windows, in groups of one kind that fit a request."""
        groups: list[list[Question]] = []
        room, left = self.cutter.room, 0
        for question in sorted(questions, key=lambda question: question.window.kind):
            size = self._size(question.window)
            if 2 * size > room:
                continue
            if (
                size > left
                or len(groups[-1]) == _MOST_SHARERS
                or groups[-1][0].window.kind != question.window.kind
            ):
                groups.append([])
                left = room
            groups[-1].append(question)
            left -= size
        return groups

    def likely_tokens(self, group: Sequence[Question]) -> float:
        """The size of the prompt that asks these questions."""
        separators = self._separator[1] * (len(group) - 1)
        fixed = self.fixed_tokens[group[0].window.kind]
        return fixed + separators + sum(q.window.likely_tokens for q in group)

    @cached_property
    def fixed_tokens(self) -> dict[str, float]:
        """Of the instructions for each kind of text."""
        return {kind: self.prompt.likely_tokens(tokenizer(), kind) for kind in ("page", "document")}

    @cached_property
    def _separator(self) -> tuple[int, float]:
        most, likely = tokenizer().count([SEPARATOR[1:]])
        return most[0] + 1, likely[0]


def _question(window: PromptWindow, prefixes: Sequence[str]) -> Question:
    text = f"{window.minor:d}{window.render()}"
    key, *others = (_digest(f"{prefix}{text}".encode()) for prefix in prefixes)
    return Question(window, key, other_keys=tuple(others))


def earlier_keys(documents: Iterable[Sequence[Question]]) -> list[str]:
    firsts = [questions[0] for questions in documents if questions]
    wholes = [first.whole_key for first in firsts if first.whole_key]
    return wholes + keys_of(old for first in firsts for old in first.earlier)


def whole_notes(documents: Iterable[Sequence[Question]]) -> dict[str, Note]:
    """The verdicts on whole documents that are new. One that had company holds only with it."""
    return {
        key: {
            "delete": [],
            "lines": [number for question in questions for number in question.deleted],
            "clipped": sum(question.clipped for question in questions),
        }
        for questions in documents
        if questions and (key := questions[0].whole_key)
        if all("delete" in question.note and not question.company for question in questions)
    }


def as_paid_for(
    documents: Iterable[Sequence[Question]], notes: Mapping[str, Note]
) -> list[Sequence[Question]]:
    """Each document's questions, or one that is settled if `notes` answers for all of it, or its
    earlier ones if it answers for most of their text."""

    def choose(questions: Sequence[Question]) -> Sequence[Question]:
        if questions and (key := questions[0].whole_key) and key in notes:
            return [Question(questions[0].window, key, notes[key])]
        earlier = questions[0].earlier if questions else ()
        known = sum(q.window.most_tokens for q in earlier if q.note_among(notes))
        return earlier if 2 * known > sum(q.window.most_tokens for q in earlier) else questions

    return list(map(choose, documents))


def keys_of(questions: Iterable[Question]) -> list[str]:
    return [key for question in questions for key in (question.key, *question.other_keys)]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
