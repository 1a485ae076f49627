"""What a model's tokens cost, and how many fit its context."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.core.verdict import Usage
from purify.pipelines.judges.llm.provider.client import server_url
from purify.pipelines.judges.llm.provider.completion import Completion
from purify.pipelines.judges.llm.provider.providers import (
    CACHE_WRITE_FACTOR,
    OWN_COPY,
    PROVIDERS,
    UNKNOWN,
    provider_at,
)
from purify.pipelines.options.llm import DEFAULT_BUDGET, NO_CAP, LlmSettings

if TYPE_CHECKING:
    from genai_prices import types


@dataclass(frozen=True)
class _Listing:
    provider: "types.Provider"
    model: "types.ModelInfo"


def dollars(
    settings: LlmSettings, prompt: int, reply: int, cached: int = 0, written: int = 0
) -> float | None:
    """The price of one request's tokens, or None if it is unknown.

    Those `cached` (read from the provider's cache) and `written` (to it) are part of the prompt.
    """
    cached = min(cached, prompt)
    written = min(written, prompt - cached)
    if settings.price is not None:
        weight = prompt + (CACHE_WRITE_FACTOR - 1) * written
        return (weight * settings.price[0] + reply * settings.price[1]) / 1e6
    listing = _listing_of(settings)
    if listing is None:
        return None
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=prompt,
        output_tokens=reply,
        cache_read_tokens=cached,
        cache_write_tokens=written,
    )
    context = {"processing": "batch"} if settings.batch else None
    price = listing.model.calc_price(usage, listing.provider, price_context=context)
    return float(price.total_price)


def billed(settings: LlmSettings, completion: Completion, prompt: int, reply: int) -> Usage:
    """By the server's own counts. `prompt` and `reply` are ours, in case it gave none."""
    prompt = completion.prompt_tokens or prompt
    reply = reply if completion.completion_tokens is None else completion.completion_tokens
    cost = completion.cost
    if cost is None or settings.price is not None or not _reports_cost(settings):
        cost = dollars(settings, prompt, reply, completion.cached_tokens, completion.written_tokens)
    return Usage(1, prompt, reply, cost)


def cap(settings: LlmSettings) -> float | None:
    """The most that a run may spend, or None if nothing limits it."""
    if settings.budget is None:
        is_priced = settings.price is not None or (settings.model and _listing_of(settings))
        return DEFAULT_BUDGET if is_priced else None
    return None if settings.budget == NO_CAP else settings.budget


def most_dollars(settings: LlmSettings, prompt: int, reply: int) -> float:
    """What these tokens cost at worst. A budget needs this, so an unknown price is refused."""
    prices = [dollars(settings, prompt, reply, written=written) for written in (0, prompt)]
    if None in prices:
        raise SettingsError(
            f"the price of {settings.model} is unknown, so a budget cannot be kept: "
            "give --price IN,OUT, in dollars for a million tokens"
        )
    return max(price or 0 for price in prices)


def affordable_reply(settings: LlmSettings, prompt: int, left: float) -> float:
    """How many tokens of reply `left` dollars pay for, after the prompt."""
    fixed = most_dollars(settings, prompt, 0)
    each = (most_dollars(settings, prompt, 1000) - fixed) / 1000
    if left < fixed:
        return 0
    return (left - fixed) // each if each else math.inf


def published_context(settings: LlmSettings) -> int | None:
    listing = _listing_of(settings)
    return listing.model.context_window if listing else None


def _reports_cost(settings: LlmSettings) -> bool:
    """At the provider's own address, or behind a proxy that goes by its names for models."""
    listing = _listing_of(settings)
    listed = (p for p in PROVIDERS.values() if listing and p.price_list == listing.provider.id)
    return next(listed, provider_at(server_url(settings.base_url))).reports_cost


def _listing_of(settings: LlmSettings) -> _Listing | None:
    return _listing(settings.model or "", server_url(settings.base_url))


@lru_cache(maxsize=64)
def _listing(model: str, url: str) -> _Listing | None:
    """By the provider at that address; at any other address, such as a proxy's, by the name."""
    from genai_prices.data_snapshot import get_snapshot

    snapshot, known = get_snapshot(), provider_at(url)
    if known is not UNKNOWN and known.price_list is None:
        return None
    provider: types.Provider | None
    try:
        provider = snapshot.find_provider(None, known.price_list, url)
    except LookupError:
        if OWN_COPY.search(model):
            return None
        provider = snapshot.find_provider(None, "openrouter", None) if "/" in model else None
    try:
        # Gemini lists its own models under this prefix.
        name = model.removeprefix("models/")
        return _Listing(*snapshot.find_provider_model(name, provider, None, None))
    except LookupError:
        return None
