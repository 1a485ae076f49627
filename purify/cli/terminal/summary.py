"""The closing words of `purify clean`."""

from collections.abc import Mapping
from typing import Any

from purify.pipelines.core.document import Document
from purify.pipelines.core.money import in_dollars
from purify.pipelines.core.verdict import Usage
from purify.pipelines.stats.counts import UNREAD, describe_counts
from purify.pipelines.stats.stats import Stats


def describe_run(stats: Stats, seconds: float, spent: Usage | None) -> list[str]:
    totals = stats.totals
    share = 1 - totals["bytes_out"] / totals["bytes_in"] if totals["bytes_in"] else 0
    states = [f"{totals['emptied']:,} emptied", f"{totals['failed']:,} failed"]
    if totals["dropped"]:
        states.append(f"{totals['dropped']:,} dropped as empty")
    deciders = ", ".join(f"{by} {lines:,}" for by, lines in stats.deleted_by.most_common())
    sizes = f"{describe_size(totals['bytes_in'])} in, {describe_size(totals['bytes_out'])} out"
    rows = {
        "documents": f"{_in_out(stats, 'documents')} ({', '.join(states)})",
        "lines": _in_out(stats, "lines") + (f" (deleted by: {deciders})" if deciders else ""),
        "bytes": f"{sizes} ({share:.1%} removed)",
    }
    rows |= describe_counts(totals)
    if emptied := [each for each in stats.worst if each["emptied"]]:
        rows["emptied"] = _name_some(emptied, totals["emptied"])
    if stats.sites:
        named = ", ".join(f"{site} ({pages:,})" for site, pages in stats.sites.most_common(5))
        rows["sites"] += f": {named}{', and others' if len(stats.sites) > 5 else ''}"
    if stats.unread:
        rows["unread"] = _name_some(stats.unread, totals[UNREAD])
    if spent:
        rows["model"] = describe_usage(spent)
    rows["time"] = f"{seconds:,.1f} s"
    return [f"{label:<10} {value}" for label, value in rows.items()]


def describe_changes(counts: Mapping[str, int]) -> str:
    told = ", ".join(f"{counts.get(each, 0):,} {each}" for each in ("added", "changed", "removed"))
    if stale := counts.get("stale"):
        told += f"; {stale:,} left whose input is gone (--sync removes what Purify wrote)"
    return told


def describe_usage(usage: Usage, *, brief: bool = False) -> str:
    cost = "price unknown" if usage.dollars is None else in_dollars(usage.dollars)
    if brief:
        return f"{usage.prompt_tokens + usage.completion_tokens:,} tokens, {cost}"
    tokens = f"{usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} completion tokens"
    return f"{counted(usage.requests, 'request')}, {tokens}, {cost}"


def describe_size(size: float) -> str:
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size:.0f} B"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _name_some(documents: list[dict[str, Any]], total: int) -> str:
    places = [Document("", each["name"], each["row"]).place for each in documents[:5]]
    others = total - len(places)
    return "; ".join(places) + (f"; and {others:,} more" if others else "")


def _in_out(stats: Stats, what: str) -> str:
    return f"{stats.totals[f'{what}_in']:,} in, {stats.totals[f'{what}_out']:,} out"
