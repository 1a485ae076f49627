"""Finds a formula's TeX among the copies of it that typesetters leave in a page."""

import re
from functools import cached_property
from urllib.parse import unquote, unquote_plus

from selectolax.lexbor import LexborHTMLParser, LexborNode

from purify.pipelines.html.formulas.mathml import to_tex
from purify.pipelines.html.tree import lexbor

_LONGEST = 5000
"""How far the end of a formula in running text is looked for."""
_OPENING = re.compile(r"\\[(\[]|\\begin\{(\w{1,20}\*?)\}|(?<![\\\w])\$\$?")
_CLOSING = {"\\(": "\\)", "\\[": "\\]", "$$": "$$", "$": "$"}
_DELIMITED = re.compile(r"(\$\$|\\\[)(.+)(?:\$\$|\\\])|(?:\$|\\\()(.+)(?:\$|\\\))", re.S)
_COMMAND = re.compile(
    r"\\(?:[a-zA-Z]+\{|(?:alpha|beta|gamma|delta|theta|lambda|mu|pi|sigma|omega|sum|int|prod|lim"
    r"|times|cdot|infty|partial|nabla|leq?|geq?|neq|pm|approx|displaystyle|left)(?![a-zA-Z]))"
)
_COMMENT = re.compile(r"%? ?<!\[CDATA\[|%? ?\]\]>|(?<![\\\d])%[^\n]*\n")
_STYLED = re.compile(r"\{\\(?:display|text)style (.*)\}", re.S)
_SOURCES = ("data-latex", "data-tex", "data-math", "data-formula", "data-expr", "alttext")
_RENDERED = re.compile(r"(?:^|\s)(?:katex(?:-display)?(?:\s|$)|MathJax|mjx-|mwe-math-element)")
_BARE = re.compile(r"\bmath[ -](?:inline|display|block|tex)|katex-eq|ztext-math")
_DISPLAY = re.compile(r"display|block|formulaDsp", re.I)
_IMAGE_CLASS = re.compile(
    r"(?:^|\s)(?:(?:la)?tex|math|equation|formula(?:Inl|Dsp)?|mwe-math\S*|ql-img\S*)(?:\s|$)"
)
_RENDERER = re.compile(r"(?:codecogs\.com[^?]*|m(?:ime|ath)tex\.cgi)\?(.+)|[?&](?:la)?tex=([^&]+)")
_IMAGE_FOLDER = re.compile(r"/math/render/|/_images/math/|quicklatex|/ltximg/")


class Formulas:
    """Asked by the walk, about the few elements and texts that may be formulas."""

    def __init__(self, body: LexborNode, html: bytes) -> None:
        self._html, self._nodes = html, {body.mem_id: body}

    def _node(self, mem_id: int) -> LexborNode:
        """selectolax can only reach it from above, so its ancestors' children are listed."""
        ancestors, at = [], mem_id
        while at not in self._nodes:
            ancestors.append(at := lexbor.parent_id(at))
        for ancestor in reversed(ancestors):
            self._nodes.update((child.mem_id, child) for child in self._nodes[ancestor].iter())
        return self._nodes[mem_id]

    @cached_property
    def _is_typeset(self) -> bool:
        return any(name in self._html for name in (b"MathJax", b"mathjax", b"katex"))

    def read(self, mem_id: int) -> str | None:
        """The element as a formula; "" for a mere copy of one; None if it is none."""
        node = self._node(mem_id)
        if node.tag == "script":
            return _from_script(node)
        return _from_image(node) if node.tag == "img" else _from_element(node)

    def split(self, text: str) -> list[str]:
        """Text and formulas by turns, as the page's typesetter would find them."""
        parts = []
        done = at = failures = 0
        while failures < 100 and (opening := _OPENING.search(text, at)):
            at = opening.end()
            closing = _closing_of(opening)
            end = text.find(closing, at, at + _LONGEST)
            failures += end < 0
            if end <= at or not self._is_formula(opening[0], text[at:end], text[end + 1 : end + 2]):
                continue
            at = end + len(closing)
            whole = text[opening.start() : at]
            parts += [text[done : opening.start()], _in_dollars(whole, display=bool(opening[1]))]
            done = at
        return [*parts, text[done:]]

    def awaited(self, text: str) -> str | None:
        """What would close the formula that `text` leaves open."""
        opened = (each for each in _OPENING.finditer(text) if each[0] != "$")
        return next(map(_closing_of, opened), None)

    def _is_formula(self, opening: str, tex: str, after: str) -> bool:
        if opening == "$":
            is_bare = not re.search(r"[\\^_]", tex)
            if tex != tex.strip() or (is_bare and after.isascii() and after.isalnum()):
                return False  # The dollar signs are prices or shell variables.
        return _COMMAND.search(tex) is not None or self._is_typeset


def _closing_of(opening: re.Match[str]) -> str:
    return _CLOSING.get(opening[0], f"\\end{{{opening[1]}}}")


def _in_dollars(tex: str, *, display: bool = False) -> str:
    tex = " ".join(_COMMENT.sub(" ", tex).split())
    if delimited := _DELIMITED.fullmatch(tex):
        tex, display = (delimited[2] or delimited[3]).strip(), display or bool(delimited[1])
    if styled := _STYLED.fullmatch(tex):
        tex = styled[1].strip()
    if tex.endswith("\\") and not tex.endswith("\\\\"):
        tex = tex[:-1].rstrip()  # What is left of a closing `\ ` would escape the dollar.
    if tex in ("\\begingroup", "\\endgroup"):
        return ""  # They only scope macros, around each post on Stack Exchange.
    dollars = "$$" if display else "$"
    return tex and f"{dollars}{tex}{dollars}"


def _from_script(script: LexborNode) -> str:
    kind, source = script.attrs.get("type") or "", script.text()
    if "mml" in kind and source.count("<") < _LONGEST:
        math = LexborHTMLParser(source).css_first("math")
        return _from_math(math) if math else ""
    return _in_dollars(source, display="display" in kind)


def _from_image(image: LexborNode) -> str | None:
    alt, source, classes = (image.attrs.get(name) or "" for name in ("alt", "src", "class"))
    is_named = _IMAGE_CLASS.search(classes) or _IMAGE_FOLDER.search(source)
    if asked := _RENDERER.search(source[:_LONGEST]):
        alt = unquote(asked[1]).replace("&space;", " ") if asked[1] else unquote_plus(asked[2])
    elif not (is_named or _is_tex(alt)):
        return None
    return _in_dollars(alt, display=bool(is_named and _DISPLAY.search(classes))) or None


def _is_tex(alt: str) -> bool:
    if _COMMAND.search(alt) or re.fullmatch(r"\$.+\$", alt, re.S):
        return True
    return bool(re.search(r"[\w)]\^[\w{(-]|\w_\{", alt)) and not re.search(r"[^\W\d_]{4}", alt)


def _from_math(math: LexborNode, *, display: bool = False) -> str:
    annotation = math.css_first('[encoding$="tex" i]')
    tex = (annotation.text() if annotation else "").strip() or _stated(math) or to_tex(math)
    return _in_dollars(tex, display=display or math.attrs.get("display") == "block")


def _from_element(node: LexborNode) -> str | None:
    if (node.tag or "").rpartition(":")[2] == "math":
        return _from_math(node)
    classes = node.attrs.get("class") or ""
    display = bool(_DISPLAY.search(classes)) or node.attrs.get("display") in ("true", "block")
    if node.tag == "mjx-container" or _RENDERED.search(classes):
        if _is_followed_by_source(node):
            return ""
        if math := node.css_first("math"):
            return _from_math(math, display=display)
        if image := node.css_first("img"):
            return _from_image(image)
        if drawn := node.css_first('mjx-math, [data-mml-node="math"], .katex-html'):
            return _in_dollars(_stated(node) or _stated(drawn) or to_tex(drawn), display=display)
    if stated := _stated(node):
        return _in_dollars(stated, display=display)
    if any(child.is_element_node for child in node.iter()):
        return None
    text = node.text().strip()
    is_bare = node.tag in ("d-math", "math-renderer") or _BARE.search(classes)
    is_environment = text.startswith("\\begin{")
    if is_bare or is_environment or (_DELIMITED.fullmatch(text) and "$" not in text.strip("$")):
        return _in_dollars(text, display=display or is_environment) or None
    return None


def _stated(node: LexborNode) -> str:
    return next(filter(None, map(node.attrs.get, _SOURCES)), "")


def _is_followed_by_source(node: LexborNode) -> bool:
    """MathJax 2 leaves a preview, then what it drew, then the script that both were made from."""
    following = node.next
    for _ in range(6):
        if following is None:
            break
        if following.tag == "script":
            return (following.attrs.get("type") or "").startswith("math/")
        if following.is_element_node:
            if not _RENDERED.search(following.attrs.get("class") or ""):
                break
        elif following.is_text_node and not following.is_empty_text_node:
            break
        following = following.next
    return False
