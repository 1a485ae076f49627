"""What a run would cost, worked out without a request."""

from collections.abc import Sequence
from dataclasses import astuple, replace

from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.ledger.base import VerdictCache
from purify.pipelines.judges.llm.prompting.questions import (
    Planner,
    Question,
    as_paid_for,
    earlier_keys,
    keys_of,
)
from purify.pipelines.judges.llm.provider.dialect import JudgeDialect
from purify.pipelines.judges.llm.provider.prices import dollars
from purify.pipelines.stats.cost import Estimate

# Only a run can tell these.
_REPLY_TOKENS_A_LINE = 0.4
_USED_THINKING = 0.25


class Estimator:
    """Remembers the windows that it has seen, as a run would."""

    def __init__(self, planner: Planner, cache: VerdictCache) -> None:
        self._planner, self._cache = planner, cache
        self._seen: set[int] = set()

    def estimate(self, documents: Sequence[Sequence[Question]]) -> Estimate:
        documents = as_paid_for(documents, self._cache.recall(earlier_keys(documents)))
        self._planner.share([question for document in documents for question in document])
        questions = {question.key: question for document in documents for question in document}
        notes = self._cache.recall([*keys_of(questions.values()), self._planner.count_key])
        fresh = [
            question
            for key, question in questions.items()
            if hash(key) not in self._seen and "delete" not in question.note_among(notes)
        ]
        distinct = sum(hash(key) not in self._seen for key in questions)
        self._seen.update(map(hash, questions))
        ratio = notes.get(self._planner.count_key, {}).get("ratio", 1)
        settings, usage = self._planner.settings, Usage()
        dialect = JudgeDialect(settings)
        thinking = _USED_THINKING * dialect.thinking_tokens
        for group in self._planner.groups(fresh):
            prompt = round(self._planner.likely_tokens(group) * ratio)
            lines = sum(len(question.window.owned) for question in group)
            reply = round(thinking + 2 + _REPLY_TOKENS_A_LINE * lines)
            written = prompt if dialect.writes_cache else 0
            usage += Usage(1, prompt, reply, dollars(settings, prompt, reply, written=written))
        windows = sum(map(len, documents))
        estimate = Estimate(len(documents), windows, windows - len(fresh), *astuple(usage))
        return replace(estimate, repeated=windows - distinct)
