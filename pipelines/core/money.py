"""How an amount of money is written."""

import math


def in_dollars(amount: float) -> str:
    """With three digits or more, as one request may cost a millionth of a dollar."""
    places = 2 - math.floor(math.log10(amount)) if 0 < amount < 1 else 2
    return f"${amount:,.{places}f}".rstrip("0").ljust(len(f"${amount:,.2f}"), "0")
