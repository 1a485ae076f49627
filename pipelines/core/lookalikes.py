"""Sees through the letters that sites use to get an ad past a reader's filter."""

import unicodedata

# Small letters that look like Latin ones, or whose capitals do. Unicode's own list of confusables
# leaves out most of these, as they deceive no one who looks closely.
_LOOKALIKES = {
    "a": "аαɑᴀΔΛдλ",
    "b": "вβьъʙб",
    "c": "сϲςᴄ¢",
    "d": "ԁᴅđ",
    "e": "еεєёэᴇ€",
    "f": "ꜰƒ",
    "g": "ɡɢ",
    "h": "нһʜħ",
    "i": "іιıɪї",
    "j": "јᴊ",
    "k": "кκᴋ",
    "l": "ʟłℓ",
    "m": "мμᴍ",
    "n": "пηπиɴ",
    "o": "оοσөθøᴏ○◎⊙",
    "p": "рρᴘ",
    "q": "ԛǫ",
    "r": "гяʀ",
    "s": "ѕꜱ",
    "t": "тτᴛ",
    "u": "υцᴜ",
    "v": "νѵᴠ",
    "w": "шщωԝᴡ",
    "x": "хχ",
    "y": "уγүʏ",
    "z": "ζᴢ",
}
LATIN = {other.lower(): latin for latin, others in _LOOKALIKES.items() for other in others}


class _Folding(dict[int, str]):
    """Works out each character when it is first met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        plain = unicodedata.normalize("NFKC", character)
        name = unicodedata.name(character, "")
        if len(plain) == 3 and plain[0] == "(":  # ⒜
            plain = plain[1]
        elif "LATIN CAPITAL LETTER" in name and name[-2] == " ":  # 🅐 and 🅰, which NFKC leaves
            plain = name[-1]
        plain = plain.lower() if len(plain.lower()) == 1 else character
        if plain not in LATIN and (bare := unicodedata.normalize("NFD", plain)[0]).isascii():
            plain = bare
        self[code] = folded = LATIN.get(plain, plain)
        return folded


_FOLDING = _Folding()


def fold(text: str) -> str:
    """In lower case, with full-width, styled, accented and look-alike letters as plain Latin ones.

    Each character gives exactly one, so a place in the result is that place in `text`. Real
    Russian or Greek comes out garbled: search the result for Latin words only.
    """
    return text.lower() if text.isascii() else text.translate(_FOLDING)
