"""One request, and what its reply means and cost, whether it went live or in a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.ledger.notes import Note
from purify.pipelines.judges.llm.prompting.questions import Planner, Question
from purify.pipelines.judges.llm.prompting.replies import parse_reply
from purify.pipelines.judges.llm.prompting.windows import PromptWindow
from purify.pipelines.judges.llm.provider.completion import Completion
from purify.pipelines.judges.llm.provider.dialect import JudgeDialect
from purify.pipelines.judges.llm.provider.prices import billed
from purify.pipelines.options.llm import LlmSettings

_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence")
_MOST_REPLIES = 5
"""How many useless replies a window gets before its document fails."""
_WIPED = 0.9
_LARGEST_TEMPLATE = 128


@dataclass(frozen=True)
class Trouble:
    kind: Literal["again", "too long", "cut off", "unreadable", "refused"]
    reason: str


THINKS_LONG = Trouble("again", "the reasoning was cut off")
STILL_THINKING = Trouble("cut off", "the reply was cut off while the model was thinking")


class Size(NamedTuple):
    """What must be remembered of a request to read its reply."""

    lines: int
    likely_tokens: int
    fewest_tokens: int
    """A server that reports a smaller prompt has not read it all."""
    reply_tokens: int


class Request:
    def __init__(
        self, group: Sequence[Question], planner: Planner, dialect: JudgeDialect, attempt: int = 0
    ) -> None:
        self.group = group
        windows = [question.window for question in group]
        lines = sum(len(window.owned) for window in windows)
        messages = planner.prompt.messages(windows, remind=attempt > 0)
        likely = planner.likely_tokens(group)
        long = any("thinks_long" in question.note for question in group)
        reply = dialect.reply_tokens(lines, long=long)
        self.is_capped = not dialect.ends_at_context(reply, likely)
        cap = reply if self.is_capped else None
        self.body = dialect.body(messages, lines, reply_tokens=cap, vary=attempt > 1)
        fixed, text = (message["content"] for message in messages)
        # Vocabularies differ, and some servers leave out the instructions that they have cached.
        instructions = planner.fixed_tokens[windows[0].kind]
        low = min(likely - instructions, len(text) / 4)
        fewest = min(0.6 * (low + instructions), 0.8 * low)
        self.size = Size(lines, round(likely), int(fewest), cap or dialect.context or reply)
        self.most_tokens = len(fixed.encode()) + len(text.encode()) + _LARGEST_TEMPLATE
        """An upper bound on the prompt's tokens, since a byte is never more than one token."""
        thinking = self.body.get(dialect.provider.thinking_cap or "")
        self.most_reply_tokens = self.size.reply_tokens + (
            thinking if isinstance(thinking, int) else 0
        )


def read_verdict(completion: Completion, size: Size, dialect: JudgeDialect) -> set[int] | Trouble:
    if dialect.truncation.was_cut(completion.prompt_tokens, size.likely_tokens, size.fewest_tokens):
        return Trouble(
            "too long",
            f"the server read only {completion.prompt_tokens} tokens "
            f"of a prompt of about {size.likely_tokens}",
        )
    ending = "refusal" if completion.refusal else completion.finish_reason or "stop"
    if ending in ("length", "max_tokens"):
        # A reply that used up its cap and says nothing went on thinking, whatever `usage` shows.
        thought = completion.thought or not completion.text
        if thought and dialect.allow_more_thought(size.lines, size.reply_tokens):
            if dialect.reply_tokens(size.lines) > size.reply_tokens:
                return Trouble("again", THINKS_LONG.reason)
            dialect.count_thought(long=True)
            return THINKS_LONG
        return STILL_THINKING if thought else Trouble("cut off", "the reply was cut off")
    if ending in ("content_filter", "refusal"):
        return Trouble("unreadable", f"the model refused ({ending})")
    if ending not in _FINISHED:
        return Trouble("unreadable", f"the reply ended with {ending[:40]!r}")
    if not completion.text.strip():
        return Trouble("unreadable", "the reply was empty")
    named = parse_reply(completion.text, size.lines)
    if named is None:
        return Trouble(
            "unreadable", f"the reply is not a list of its lines: {completion.text[:80]!r}"
        )
    if size.reply_tokens <= dialect.reply_tokens(size.lines):
        dialect.count_thought(long=False)
    return named


def react(
    trouble: Trouble, question: Question, planner: Planner, *, shared: bool, useless: int
) -> Literal["repeat", "part", "halve", "fail"]:
    """What to do about a question whose request brought `trouble`, after `useless` bad replies."""
    if shared and trouble.kind != "again" and (useless or trouble.kind != "unreadable"):
        return "part"  # Asking separately finds the window at fault.
    if trouble.kind == "cut off" and len(question.window.owned) > 1:
        return "halve"
    if trouble.kind == "too long":
        return "halve" if planner.halves(question) else "fail"
    return "fail" if trouble.kind == "refused" or useless + 1 >= _MOST_REPLIES else "repeat"


def note_of(named: set[int], first: int, window: PromptWindow, size: Size) -> Note:
    """The verdict on `window`, which the request numbered from `first`, unless it is suspect."""
    positions = [n for n in range(1, len(window.owned) + 1) if first + n - 1 in named]
    return {"alone": True} if _is_suspect(positions, window, named, size) else {"delete": positions}


def _is_suspect(
    positions: Sequence[int], window: PromptWindow, named: set[int], size: Size
) -> bool:
    """Whether a shared reply deletes nearly all of a document, as a neighbour may have ordered."""
    if len(window.owned) == size.lines:
        return False
    if window.minor:
        return len(named) == size.lines
    gone = sum(len(window.owned[position - 1].text) for position in positions)
    return bool(positions) and gone >= _WIPED * sum(len(row.text) for row in window.owned)


def usage_of(completion: Completion, size: Size, settings: LlmSettings) -> Usage:
    """The server's own count, or ours if it gave none."""
    reply = min(len(completion.text), size.reply_tokens)
    return billed(settings, completion, size.likely_tokens, reply)


def portion(usage: Usage, start: float, end: float) -> Usage:
    """The share of `usage` from `start` to `end`. Shares that cover 0 to 1 add up exactly."""

    def part(total: int) -> int:
        return round(total * end) - round(total * start)

    return Usage(
        int(start == 0),
        part(usage.prompt_tokens),
        part(usage.completion_tokens),
        None if usage.dollars is None else usage.dollars * (end - start),
    )


def fractions(group: Sequence[Question]) -> list[tuple[float, float]]:
    """Where each question's part of its request starts and ends."""
    edges = [0]
    for question in group:
        edges.append(edges[-1] + question.window.most_tokens)
    return [(edges[n] / edges[-1], edges[n + 1] / edges[-1]) for n in range(len(group))]
