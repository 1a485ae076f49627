"""Finds the lines that are code, where blank lines carry meaning and nothing is clutter."""

import ast
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from purify.pipelines.core.document import Document

_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")
_SOURCE_SUFFIXES = frozenset(
    ".bash .c .cc .cfg .cpp .cs .css .go .h .hpp .hs .ini .java .jl .js .jsx .kt .lua"  # noqa: SIM905
    " .php .pl .py .pyi .r .rb .rs .scala .sh .sql .swift .tex .toml .ts .tsx .yaml .yml".split()
)
_LOOKED_AT = 300
"""Characters at the start of a line, which are enough to tell what it is."""
_PARSED_CHARS = 300_000
_warnings_lock = threading.Lock()
_STATEMENT = re.compile(
    r"""
      (?:import\ [\w.{*"(]+(?:[,;]|\ as\ |.*\ from\ |\s*(?:\#|$)) | from\ [\w.]+\ import\b)
    | (?:(?:async|export|pub|public|private|static|local)\ )*
      (?:def|class|function|func|fn|struct|enum|impl|interface)\ [\w(].*[:{(,)]
    | (?:package|using|use|namespace|module|require)\ [\w.:'"/]+;?\s*$
    | (?:if|elif|else|for|while|with|try|except|finally|switch)\b.*(?:[:{]|then|do)\s*(?:\#.*)?$
    | \#\s?(?:include\s*[<"]|define\ |ifn?def\ |endif|pragma\ ) | \#!/ | <\?(?:php|xml)
    | (?:[a-z]+\ ){0,2}[A-Za-z_$][\w.$\[\]'"-]*(?:,\ ?[\w.]+)*(?::[^=]+?)?\ *+(?:[-+*/|:]?=)[^=]
    | @?[A-Za-z_][\w.:]*!?\((?:.*[(),;:{])?\s*(?:\#.*)?$
    | [ -~]*(?:\{|[\w)\]];)\s*$
    | (?:-\ )?(?:[a-z_][\w./-]*|"[^"]*"):(?:\s|$) | \[[a-z][\w.:"\ -]*\]\s*$
    | (?:SELECT|INSERT\ INTO|CREATE\ TABLE|UPDATE|FROM|WHERE|RUN|COPY)\ .*[a-z*]
    """,
    re.VERBOSE | re.ASCII,
)
_FILLER = re.compile(
    r"[)\]}{\[(][\])};,:\s]*(?:#.*)?$|[)\]}].*[{(,;:]\s*$|@[\w.]+\s*$|(?:end|fi|done|esac|pass|---)\s*$"
    r"|(?:return|raise|assert|del|echo|export|set|cd|exit|if|for|while|with|else)\b.*[^.\s]\s*$"
    r"|.*\\\s*$|[\d(\[{'\"].*[,(]\s*$|</?[\w:-]+[^<>]*>|['\"].*['\"],?\s*$"
)
_OPENERS = ("{", "[", "---")
_COMMENTS = ("#", "//", "-- ", ";", "%")
_LONG_QUOTES = re.compile(r"""\\.|\"{3}|'{3}|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|#.*""")
_OPENS_DOCSTRING = re.compile(r"""[rRuUbBfF]{0,2}(?:\"{3}|'{3})|/\*""")
_BLANK_RUN = re.compile(r"\n[ \t\r]*\n[ \t\r]*\n")
_GAP = re.compile(rb"\0\x01{2,}(?=\0)")
"""Two or more blank lines between others, in a string with a byte a line: 1 if blank, else 0."""


def code_lines(document: Document) -> frozenset[int]:
    """Source code, fenced and preformatted blocks, and blank lines between two statements."""
    source = source_lines(document)
    found = {*source, *(document.markup.code if document.markup else ())}
    if len(source) < len(document.lines):
        found.update(*fenced_blocks(document))
        found.update(_gaps_in_code(document))
    return frozenset(found)


def source_lines(document: Document) -> range:
    """The document's lines if it is a program or configuration, less any prose around it."""
    lines = document.lines
    if document.markup:
        return range(0)
    if document.text.startswith("#!/") or (
        document.row is None
        and document.name
        and PurePosixPath(document.name).suffix.lower() in _SOURCE_SUFFIXES
    ):
        return range(1, len(lines) + 1)
    statements = code = prose = first = last = 0
    last_prose = leading_prose = 0
    for number, kind in enumerate(_kinds(lines), 1):
        if kind == "fence":
            return range(0)  # Markdown says itself which of its lines are code.
        if kind == "prose":
            prose, last_prose = prose + 1, number
            leading_prose = leading_prose if first else number
            if prose > 8 + code:
                return range(0)
        elif kind:
            code += 1
            statements += kind == "statement"
            first, last = first or number, number
    if statements and prose and _is_python(document.text):
        return range(1, len(lines) + 1)
    if not statements or prose > (code / 6 if statements > code / 8 else code / 50):
        return range(0)
    return range(leading_prose + 1, last + 1 if last_prose > last else len(lines) + 1)


def _is_python(text: str) -> bool:
    if len(text) > _PARSED_CHARS:
        return False
    with _warnings_lock, warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(text.removeprefix("\ufeff"))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True


def _kinds(lines: Iterable[str]) -> Iterator[str | None]:
    """Each line is a "statement", other "code", "prose", a "fence", or None if it could be any."""
    closer = ""
    in_code = False
    for line in lines:
        text = line[:_LOOKED_AT].lstrip("\ufeff \t\f")
        if closer:
            if closer in line:
                rest = line.partition(closer)[2]
                closer = "" if closer == "*/" else _open_string(rest)
            yield "code"
        elif not text or text.isspace():
            yield None
        elif line.startswith(("```", "~~~")):
            yield "fence"
        else:
            kind: str | None = "prose"
            if _OPENS_DOCSTRING.match(text) or _STATEMENT.match(text):
                kind = "statement"
            elif text.startswith(_COMMENTS):
                yield None
                continue
            elif (
                in_code and (line[0] in " \t" or _FILLER.match(text))
            ) or text.rstrip() in _OPENERS:
                kind = "code"
            in_code = kind != "prose"
            if text.startswith("/*") and "*/" not in line:
                closer = "*/"
            elif '"""' in line or "'''" in line:
                closer = _open_string(line) if in_code else ""
            yield kind


def _open_string(line: str) -> str:
    """The triple quote that `line` leaves open, if any."""
    place = 0
    while len(line) < 10_000 and (found := _LONG_QUOTES.search(line, place)):
        place = found.end()
        if found[0] in ('"""', "'''"):
            place = line.find(found[0], place) + 3
            if place < 3:
                return found[0]
    return ""


def _gaps_in_code(document: Document) -> Iterator[int]:
    lines = document.lines
    gaps = [gap.span() for gap in _GAP.finditer(bytes(map(str.isspace, lines)))]
    for last, index in gaps if gaps and _BLANK_RUN.search(document.text) else ():
        if _STATEMENT.match(lines[index][:_LOOKED_AT].lstrip()):
            *_, before = _kinds(lines[max(0, last - 20) : last + 1])
            if before in ("statement", "code"):
                yield from range(last + 2, index + 1)


def fenced_blocks(document: Document) -> Iterator[range]:
    """The line numbers of each fenced block, fences included."""
    fence = document.section.fence if document.section else None
    # Searching for one character is many times faster than for three, so try that first.
    if not (fence or any(mark in document.text and mark * 3 in document.text for mark in "`~")):
        return
    first = 1
    for number, line in enumerate(document.lines, 1):
        before, fence = fence, _step(fence, line)
        if fence and not before:
            first = number
        elif before and not fence:
            yield range(first, number + 1)
    if fence:
        yield range(first, len(document.lines) + 1)


def fence_after(lines: Iterable[str], fence: str | None = None) -> str | None:
    """The fence that is open after `lines`, given the one that was open before them."""
    for line in lines:
        fence = _step(fence, line)
    return fence


def _step(fence: str | None, line: str) -> str | None:
    found = _FENCE.match(line)
    if not found:
        return fence
    if fence is None:
        # A long row of tildes is an ornament or an underline.
        return None if found[1].startswith("~~~~~~") else found[1]
    closes = found[1].startswith(fence) and not line[found.end() :].strip()
    return None if closes else fence
