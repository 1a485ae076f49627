"""Which characters are of each kind of token. c/tokens.c cuts lines by it.

Students' files hold the hashes of tokens, so the tokens must stay as they are.
"""

import numpy as np

BUCKET_BITS = 20
"""A token is known to a model by so many bits of its hash."""

# The kinds are numbered as `TOKEN_KINDS` in c/names.h.
_SPACE, _LOWER, _UPPER, _DIGIT, _HAN = range(5)
PUNCTUATION = (
    ".。।؟", "!?！？", ",，、;；", ":：", "\"'“”‘’„«「」『』《》", "|·•»›>/｜→", "-–—*#_~",
    "()（）【】", "[]", "{}=<\\`+", "$€£¥￥₽₹%", "…", "©®™@", "\t", "\ue000",
)  # fmt: skip
"""The characters of each kind after Han. The last stands for the address of a Markdown link."""
_SYMBOL = _HAN + 1 + len(PUNCTUATION)


def alphabet() -> bytes:
    """Tables over the basic plane: a character's kind, its lower case, and a byte for that."""
    points = np.arange(0x10000, dtype=np.uint32)
    characters = points.view("U1")
    kinds = np.full(len(points), _SYMBOL, np.uint8)
    kinds[np.strings.isalpha(characters)] = _LOWER
    for first, last in ((0x300, 0x36F), (0x591, 0x5C7), (0x64B, 0x65F), (0x900, 0xDFF)):
        kinds[first : last + 1] = _LOWER  # Accents and vowel signs belong to their word.
    kinds[np.strings.isupper(characters)] = _UPPER
    for first, last in ((0xE01, 0xEFF), (0x3041, 0x30FF), (0x3400, 0x9FFF)):
        kinds[first : last + 1] = _HAN  # Scripts without spaces.
    kinds[np.strings.isdecimal(characters)] = _DIGIT
    kinds[np.strings.isspace(characters)] = _SPACE
    kinds[[0x200B, 0xFEFF]] = _SPACE
    for kind, signs in enumerate(PUNCTUATION, _HAN + 1):
        kinds[[ord(sign) for sign in signs]] = kind
    lower = points.copy()
    capitals = np.flatnonzero(kinds == _UPPER)
    lower[capitals] = [ord(chr(point).lower()[0]) for point in capitals]
    lower[kinds == _DIGIT] = ord("0")
    byte = (lower + (lower >> 8) * 37) % 255 + 1
    return kinds.tobytes() + lower.astype(np.uint16).tobytes() + byte.astype(np.uint8).tobytes()
