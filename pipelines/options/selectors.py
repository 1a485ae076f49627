"""Checks the user's CSS selectors before any page is read."""

from collections.abc import Sequence

from purify.pipelines.core.errors import SettingsError


def check_selectors(flag: str, selectors: Sequence[str]) -> None:
    if not selectors:
        return
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    for selector in selectors:
        try:
            LexborHTMLParser("").css(selector)
        except (SelectolaxError, ValueError):
            raise SettingsError(
                f"{flag} {selector!r} is not a CSS selector, such as 'main', '#text' or 'div.ad'"
            ) from None
