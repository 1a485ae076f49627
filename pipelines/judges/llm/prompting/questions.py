"""From documents to questions, and from questions to requests."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import orjson

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.builtin.kinds.classifier import kind_of
from purify.pipelines.judges.llm.ledger.notes import Note
from purify.pipelines.judges.llm.prompting.prompt import SEPARATOR, Prompt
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
        self, settings: LlmSettings, criteria: str | None, kind: str | None = None
    ) -> None:
        self.settings, self._kind = settings, None if kind == "auto" else kind
        size = min(settings.window_tokens, settings.tpm or settings.window_tokens)
        self.prompt = Prompt(criteria, size)
        shaping = [
            *(_FORMAT, self.prompt.instructions, server_url(settings.base_url), settings.model),
            *(size, settings.share, settings.reply_shape, settings.extra_body or {}),
            # A kind that the text itself decides is in no key, so what was paid for still counts.
            *filter(None, [self._kind]),
        ]
        self.fingerprint = _digest(orjson.dumps(shaping, option=orjson.OPT_SORT_KEYS))
        self.count_key = _digest(orjson.dumps(["count", *shaping[2:4]]))
        """Where the ledger keeps how this model's count of tokens compares with ours."""

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter(tokenizer(), self.prompt.room(tokenizer()))

    def questions(
        self, documents: Sequence[Document], wanted: Sequence[Collection[int]] | None
    ) -> Iterator[list[Question]]:
        """For each document, a question a window."""
        choices: Sequence[Collection[int] | None] = wanted or [None] * len(documents)
        for document, lines in zip(documents, choices, strict=True):
            windows = self.cutter.windows(document, lines)
            kind = kind_of(document, self._kind)[0] if windows else ""
            yield [self._question(replace(window, kind=kind)) for window in windows]

    def halves(self, question: Question) -> list[Question]:
        return [self._question(window) for window in self.cutter.halves(question.window)]

    def groups(self, questions: Iterable[Question]) -> list[list[Question]]:
        """The questions of each request. Small windows of one kind share one."""
        groups: list[list[Question]] = []
        shared: list[Question] = []
        room, left = self.cutter.room, 0
        for question in sorted(questions, key=lambda question: question.window.kind):
            size = question.window.most_tokens + self._separator[0]
            if not self.settings.share or question.note.get("alone") or 2 * size > room:
                groups.append([question])
                continue
            if (
                size > left
                or len(shared) == _MOST_SHARERS
                or shared[0].window.kind != question.window.kind
            ):
                shared, left = [], room
                groups.append(shared)
            shared.append(question)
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

    def _question(self, window: PromptWindow) -> Question:
        return Question(
            window, _digest(f"{self.fingerprint}{window.minor:d}{window.render()}".encode())
        )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
