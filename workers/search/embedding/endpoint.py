"""Embeddings from an OpenAI-compatible server."""

import time
from collections.abc import Sequence

import numpy as np
import openai

from purify.pipelines.judges.llm.provider.client import server_url, shown_url, sync_client
from purify.pipelines.judges.llm.provider.faults import read_fault
from purify.pipelines.judges.llm.provider.providers import provider_at
from purify.workers.search.embedding.base import EmbedderBusy, NoVectors, Vectors
from purify.workers.search.settings import SearchSettings

_URGENT_SECONDS = 5
_SECONDS = 30
_SHORTEST_CHARACTERS = 64
_ADVICE = {"key": "check PURIFY_EMBEDDING_API_KEY", "quota": "its quota or balance is used up"}


class _Refused(NoVectors):
    """The request itself is at fault."""


class _TooLong(_Refused):
    pass


class EndpointEmbedder:
    revision: str | None = None

    def __init__(self, settings: SearchSettings) -> None:
        self.name = settings.embedding_model
        url = str(settings.embedding_url).rstrip("/").removesuffix("/embeddings")
        self._place = f"the embedding server {shown_url(url)}"
        self._client = sync_client(url, timeout=_SECONDS, retries=0, key=settings.embedding_api_key)
        self._provider = provider_at(server_url(url))
        self.batch_size = self._provider.embedding_texts
        self._silent_until = 0.0

    def embed(self, texts: Sequence[str], *, urgent: bool = False) -> Vectors:
        if len(texts) > self.batch_size:
            return self._in_parts(texts, self.batch_size, urgent)
        try:
            return self._request(texts, urgent)
        except _Refused as refusal:
            is_too_long = isinstance(refusal, _TooLong)
            if len(texts) == 1:
                if is_too_long and len(texts[0]) > _SHORTEST_CHARACTERS:
                    return self._by_halves(texts[0], urgent)
                raise
        half = (len(texts) + 1) // 2
        made = self._in_parts(texts, half, urgent)
        if not is_too_long:  # A server takes only so many at once, and says so in words of its own.
            self.batch_size = min(self.batch_size, half)
        return made

    def _by_halves(self, text: str, urgent: bool) -> Vectors:
        middle = len(text) // 2
        halves = self._in_parts([text[:middle], text[middle:]], 1, urgent)
        mean: Vectors = halves.mean(axis=0, keepdims=True)
        return mean

    def _in_parts(self, texts: Sequence[str], size: int, urgent: bool) -> Vectors:
        parts = (texts[start : start + size] for start in range(0, len(texts), size))
        return np.concatenate([self.embed(part, urgent=urgent) for part in parts])

    def _request(self, texts: Sequence[str], urgent: bool) -> Vectors:
        if time.monotonic() < self._silent_until:
            raise EmbedderBusy(f"{self._place} does not answer")
        try:
            reply = self._client.embeddings.create(
                model=self.name,
                input=[text.strip() or "-" for text in texts],
                encoding_format="float",
                timeout=_URGENT_SECONDS if urgent else _SECONDS,
            )
            rows = [row.embedding for row in sorted(reply.data, key=lambda row: row.index or 0)]
            made = np.array(rows, np.float32)
        except openai.APIConnectionError as error:
            if isinstance(error, openai.APITimeoutError):
                # Stop asking for a while, or every search and step would wait for the time-out in
                # turn.
                self._silent_until = time.monotonic() + _SECONDS
            raise EmbedderBusy(f"{self._place} does not answer") from None
        except openai.APIStatusError as error:
            # Its own words are left out, as they may quote a passage or the key.
            reason = f"{self._place} answered HTTP {error.status_code} for the model {self.name}"
            fault = read_fault(error.status_code, error.body, provider=self._provider)
            if fault.may_pass:
                raise EmbedderBusy(reason) from None
            advice = _ADVICE.get(
                fault.kind, "check PURIFY_EMBEDDING_MODEL and PURIFY_EMBEDDING_URL"
            )
            kind = {"rejected": _Refused, "too long": _TooLong}.get(fault.kind, NoVectors)
            raise kind(f"{reason}: {advice}") from None
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            made = np.empty(0, np.float32)
        if made.ndim != 2 or len(made) != len(texts) or not (made.size and np.isfinite(made).all()):
            raise NoVectors(f"{self._place} did not answer with a vector for each text")
        return made
