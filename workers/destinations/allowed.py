"""Which prefixes an owner may name. The workers' credentials may reach many more."""

from collections.abc import Iterable

from purify.pipelines.streams.names import parse_name
from purify.workers.errors.refusals import Forbidden, Refusal
from purify.workers.settings import ServiceSettings
from purify.workers.storage.names import safe_path


def check_source(settings: ServiceSettings, owner: str, source: str) -> None:
    """A glob lies within a prefix only if its wildcards come after it."""
    _check(settings, owner, source, "source", settings.allowed_sources)


def checked_destination(settings: ServiceSettings, owner: str, destination: str) -> str:
    """With a slash at its end."""
    _check(settings, owner, destination, "destination", settings.allowed_destinations)
    if destination.count("/") > 2 and parse_name(destination).format:
        raise Refusal(f"a destination is a prefix, and not one file: end {destination} with /")
    return destination.rstrip("/") + "/"


def _check(
    settings: ServiceSettings, owner: str, url: str, what: str, allowed: Iterable[str]
) -> None:
    if not url.startswith("s3://"):
        raise Refusal(f"a {what} must look like s3://BUCKET/PREFIX")
    safe_path(url.removeprefix("s3://").rstrip("/"))
    # The prefix of the owner `a/b` would lie within that of `a`.
    own = [each.replace("{owner}", owner.replace("/", "%2F")) for each in allowed]
    if not any(is_within(url, prefix) for prefix in own):
        raise Forbidden(
            f"{url} is not among the operator's PURIFY_ALLOWED_{what.upper()}S"
            + (f": this key may name {', '.join(own)}" if own else "")
        )
    if is_within(url, settings.storage_url) or is_within(settings.storage_url, url):
        raise Forbidden(f"{url} overlaps the service's own store")


def is_within(url: str, prefix: str) -> bool:
    return (url.rstrip("/") + "/").startswith(prefix.rstrip("/") + "/")
