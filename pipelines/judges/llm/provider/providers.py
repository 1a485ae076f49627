"""What differs between providers and between models, for the judge, the assistant and embeddings.

docs/servers.md says which of these habits were run, and which were only read about.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from purify.pipelines.judges.llm.provider.client import is_azure

FaultKind = Literal[
    "key", "model", "quota", "unreachable",  # The run must stop.
    "throttled", "busy", "timeout", "dropped", "passing",  # The same request may work later.
    "crowded",  # The context is full, perhaps of other requests: it is too long only if that lasts.
    "too long", "filtered", "rejected",  # This request will never work.
]  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Provider:
    name: str
    address: str | None = None
    """A pattern for the end of its host and port."""
    sign: tuple[str, str | None] | None = None
    """A field of its completions or their choices that marks it, and the value if that matters."""
    price_list: str | None = None
    """Its id in genai-prices. A provider that has none is not priced by another's list."""
    reports_cost: bool = False
    """`usage.cost` is what it billed, in dollars, and may differ from its price list."""
    cap: str = "max_tokens"
    """The field that limits a reply. Some servers ignore `max_completion_tokens` in silence."""
    thinking_cap: str | None = None
    """The field that limits thinking, where `cap` does not."""
    shape: str = "auto"
    """How it constrains the judge's replies."""
    no_cache_write: Mapping[str, Any] = field(default_factory=dict)
    """The fields that keep a prompt from being written to its cache, at a surcharge."""
    faults: Mapping[FaultKind, str] = field(default_factory=dict)
    """Patterns for "STATUS CODE TYPE MESSAGE". They hold at any address, such as a proxy's."""
    throttle_code: str | None = None
    """An error code that means a throttle here, and something else at other addresses."""
    for_tools: str = ""
    """What its operator must set before a model can call tools."""
    embedding_texts: int = 32
    """How many go in one request."""
    batch_endpoint: str = "/v1/chat/completions"
    batch_file_days: int | None = None
    """The life to give a provider batch's files, where lasting ones fill a quota."""


PROVIDERS = {
    provider.name: provider
    for provider in [
        Provider(
            name="OpenAI",
            address=r"api\.openai\.com",
            price_list="openai",
            cap="max_completion_tokens",
            shape="schema",
            no_cache_write={"prompt_cache_options": {"mode": "explicit"}},
        ),
        Provider(
            name="Azure",
            price_list="azure",
            cap="max_completion_tokens",
            shape="schema",
            batch_endpoint="/chat/completions",
            batch_file_days=30,
        ),
        Provider(
            name="Anthropic",
            address=r"api\.anthropic\.com",
            price_list="anthropic",
            faults={"quota": r"credit balance is too low|api usage limits|spend_limit_reached"},
        ),
        Provider(
            name="Gemini",
            address=r"generativelanguage\.googleapis\.com",
            price_list="google",
            faults={
                "quota": r"prepayment credits are depleted|^429 .*perday",
                "key": r"^400 .*(api key not valid|pass a valid api key)",
                "too long": r"^400 .*input token count.* exceeds",
            },
        ),
        Provider(name="DeepSeek", address=r"api\.deepseek\.com", price_list="deepseek"),
        Provider(
            name="DashScope",
            address=r"\.aliyuncs\.com",
            thinking_cap="thinking_budget",
            faults={
                "quota": r"arrearage|freetieronly|free allocated quota",
                "throttled": r"^429 .*(error-code#token-limit|allocated quota exceeded)",
                "too long": r"^400 .*range of input length",
                "filtered": r"data_?inspection",
            },
            throttle_code="insufficient_quota",
            embedding_texts=10,
        ),
        Provider(
            name="OpenRouter",
            address=r"openrouter\.ai",
            price_list="openrouter",
            reports_cost=True,
            faults={
                "throttled": r"^402 .*in.flight",
                "quota": r"^403 .*key limit exceeded|free-models-per-day",
            },
        ),
        Provider(
            name="llama.cpp",
            sign=("timings", None),
            shape="grammar",
            for_tools="--jinja and a chat template with tools",
            faults={
                "crowded": r"^500 .*context size has been exceeded",
                "too long": r"^500 .*is too large to process",
            },
        ),
        Provider(
            name="vLLM",
            sign=("prompt_logprobs", None),
            shape="regex",
            for_tools="--enable-auto-tool-choice and --tool-call-parser",
            faults={"too long": r"^400 .*cannot be greater than max_model_len"},
        ),
        Provider(
            name="SGLang",
            sign=("matched_stop", None),
            shape="schema",
            for_tools="--tool-call-parser",
            faults={"too long": r"^400 .*exceeds the maximum allowed length"},
        ),
        Provider(
            name="Ollama",
            address=r":11434",
            sign=("system_fingerprint", "fp_ollama"),
            shape="schema",
        ),
    ]
}
UNKNOWN = Provider(name="unknown")


def provider_at(url: str) -> Provider:
    if is_azure(url):
        return PROVIDERS["Azure"]
    host = urlsplit(url).netloc.lower().removesuffix(":443")
    known = (p for p in PROVIDERS.values() if p.address and re.search(f"{p.address}$", host))
    return next(known, UNKNOWN)


def provider_of(completion: Mapping[str, Any]) -> Provider:
    completion = {**next(iter(completion.get("choices", ())), {}), **completion}
    for provider in PROVIDERS.values():
        name, value = provider.sign or (None, None)
        if name and name in completion and value in (None, completion[name]):
            return provider
    return UNKNOWN


# Patterns for models' names. A model under another name shows the same by its replies and refusals.
STRICT_REASONER = re.compile(r"(^|/)(o[1-9]|gpt-[5-9])", re.I)
"""It takes no temperature, and `max_completion_tokens` alone."""
REASONER = re.compile(
    rf"{STRICT_REASONER.pattern}|reason|thinking|qwq|\br1\b|gpt-oss"
    r"|gemini-(2\.5|[3-9])|deepseek-(v[4-9]|flash)",
    re.I,
)
CACHE_WRITER = re.compile(r"(^|/)gpt-(5\.[6-9]|[6-9])", re.I)
"""It writes each prompt to the provider's cache, unless it is told not to."""
CACHE_WRITE_FACTOR = 1.25
"""What a token written to the cache costs, against one that is only read."""
OWN_COPY = re.compile(r"^(?!ft:).*(:|(?i:\b[0-9.]+b\b|gguf))|/.*[A-Z]")
"""A name as Ollama, a file or a model hub gives it: no provider's price or context is its own."""
