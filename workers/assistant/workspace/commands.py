"""Familiar read-only commands, done in this process. There is no shell and no subprocess."""

import getopt
import re
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from fnmatch import fnmatchcase
from itertools import islice

from purify.db.keys import Caller
from purify.pipelines.streams.feed import Unreadable
from purify.workers.access import require
from purify.workers.assistant.workspace import host, patterns, reading
from purify.workers.assistant.workspace.listing import UPLOADS
from purify.workers.assistant.workspace.paths import DOCUMENTS, Files, Item, split
from purify.workers.errors.refusals import NotFound, Refusal

SECONDS = 5
MOST_BYTES = 100 * 1024
_CUT = "\n[cut at 100 KiB]"
_OPERATOR = re.compile(r"\|\|?|&&?|;|[12]?>>?(/\S+|&1)?|<")
_HOST: dict[str, Callable[[], list[str]]] = {"ps": host.ps, "df": host.df, "free": host.free}


class Command:
    """One run. `output` holds what it has printed, even if it then runs out of time."""

    def __init__(self, files: Files, caller: Caller) -> None:
        self._files, self._caller = files, caller
        self._deadline = time.monotonic() + SECONDS
        self._rows: list[bytes] = []

    @property
    def output(self) -> str:
        data = b"\n".join(self._rows)
        if len(data) <= MOST_BYTES:
            return data.decode()
        return data[: MOST_BYTES - len(_CUT)].decode(errors="ignore") + _CUT

    def run(self, name: str, arguments: list[str]) -> None:
        """Raises Refusal or TimeoutError."""
        size = 0
        for row in self._dispatch(name, arguments):
            self._rows.append(row[: MOST_BYTES + 1].encode(errors="replace"))
            size += len(self._rows[-1]) + 1
            if size > MOST_BYTES + 1:
                return

    def _dispatch(self, name: str, arguments: list[str]) -> Iterator[str]:
        if name in _HOST:
            require(self._caller, "admin")
            return iter(_HOST[name]())
        match name:
            case "pwd":
                return iter([f". (it holds {UPLOADS}/ and {DOCUMENTS}/)"])
            case "whoami":
                return iter([self._caller.owner])
            case "ls":
                return self._ls(*_options(name, arguments, "1ahlrtRS"))
            case "cat":
                return self._cat(*_options(name, arguments, "n"))
            case "grep":
                return self._grep(*_options(name, arguments, "cEFhHilnrRvwe:m:A:B:C:"))
        arguments = [re.sub(r"^-(?=[0-9]+$)", "-n", each) for each in arguments]
        return self._ends(name, *_options(name, arguments, "n:"))

    def _ls(self, options: dict[str, str], paths: list[str]) -> Iterator[str]:
        entries: dict[str, Item | None] = {}
        for path in paths or ["."]:
            top, rest = split(path)
            folder = f"{top}/{rest}".rstrip("/") + "/"
            if not top and "R" not in options:
                entries |= {f"{DOCUMENTS}/": None, f"{UPLOADS}/": None}
                continue
            for item in self._named(path, folders=True, deep="R" in options):
                first, slash, _ = item.path.removeprefix(folder).partition("/")
                if slash and item.path.startswith(folder) and "R" not in options:
                    entries[f"{folder}{first}/"] = None
                else:
                    entries[item.path] = item
        order = sorted(entries.items())
        if "t" in options:
            order.sort(key=lambda entry: -entry[1].modified.timestamp() if entry[1] else 0)
        if "S" in options:
            order.sort(key=lambda entry: -entry[1].size if entry[1] else 0)
        for shown, entry in reversed(order) if "r" in options else order:
            facts = f"{entry.size:,}  {entry.modified:%Y-%m-%d %H:%M}" if entry else ""
            yield f"{facts:>31}  {shown}" if "l" in options else shown

    def _cat(self, options: dict[str, str], paths: list[str]) -> Iterator[str]:
        for item in self._all("cat", paths):
            for number, line in enumerate(self._lines(item), 1):
                yield f"{number:6}\t{line}" if "n" in options else line

    def _ends(self, name: str, options: dict[str, str], paths: list[str]) -> Iterator[str]:
        count, items = _number(options, "n", 10), self._all(name, paths)
        for item in items:
            if len(items) > 1:
                yield f"==> {item.path} <=="
            if name == "head":
                yield from islice(self._lines(item), count)
            elif options.get("n", "").startswith("+"):
                yield from islice(self._lines(item), max(count - 1, 0), None)
            else:
                yield from _last(self._lines(item, last_bytes=4 * MOST_BYTES), count)

    def _grep(self, options: dict[str, str], words: list[str]) -> Iterator[str]:
        if "e" not in options and not words:
            raise Refusal("grep needs a pattern")
        written, paths = (options["e"], words) if "e" in options else (words[0], words[1:])
        pattern = patterns.Pattern(written, options)
        items = self._all("grep", paths or [UPLOADS], folders=True)
        named = "h" not in options and (len(items) > 1 or bool({*"rRH"} & {*options}))
        for item in items:
            label = [item.path] if named else []
            try:
                with closing(self._lines(item)) as lines:
                    yield from self._matches(item, lines, pattern, options, label)
            except Refusal as error:
                if len(items) == 1:
                    raise
                yield f"grep: {error}"

    def _matches(
        self,
        item: Item,
        lines: Iterator[str],
        pattern: patterns.Pattern,
        options: dict[str, str],
        label: list[str],
    ) -> Iterator[str]:
        around = _number(options, "C", 0)
        before: deque[str] = deque(maxlen=min(_number(options, "B", around), 100))
        after, most = _number(options, "A", around), _number(options, "m", 10**9)
        count = owed = 0
        for number, line in enumerate(lines, 1):
            if count >= most and not owed:
                break
            hit = count < most and pattern.is_in(line, self._deadline) != ("v" in options)
            count += hit
            if hit and "l" in options:
                yield item.path
                return
            if "c" in options or not (hit or owed or before.maxlen):
                continue
            place = [str(number)] if "n" in options else []
            row = (":" if hit else "-").join([*label, *place, line[:MOST_BYTES]])
            if hit or owed:
                yield from (*before, row)
                before.clear()
                owed = after if hit else owed - 1
            else:
                before.append(row)
        if "c" in options and "l" not in options:
            yield ":".join([*label, str(count)])

    def _all(self, name: str, paths: list[str], *, folders: bool = False) -> list[Item]:
        if not paths:
            raise Refusal(f"{name} needs a file")
        return [item for path in paths for item in self._named(path, folders=folders, deep=folders)]

    def _named(self, path: str, *, folders: bool, deep: bool) -> list[Item]:
        """The file, the files of the folder, or those that fit a pattern in the last piece."""
        top, rest = split(path)
        try:
            if rest:
                return [self._files.file(path)]
        except NotFound:
            pass
        folder, _, name = f"{top}/{rest}".rpartition("/")
        wild = bool(re.search(r"[*?\[]", name))
        inside = self._files.under(folder if wild else path, deep=deep)
        found = [item for item in inside if reading.check(self._deadline)]
        if wild:
            names = ((item, item.path[len(folder) + 1 :]) for item in found)
            found = [i for i, own in names if fnmatchcase(own, name) and (deep or "/" not in own)]
        if rest and not found:
            raise NotFound(f"{path}: no such file or folder")
        if not wild and not folders:
            raise Refusal(f"{path}: it is a folder")
        return found

    def _lines(self, item: Item, last_bytes: int | None = None) -> Generator[str, None, None]:
        try:
            with self._files.open(item) as stream:
                yield from reading.lines(stream, self._deadline, last_bytes=last_bytes)
        except Unreadable as error:
            raise Refusal(f"{item.path}: {error}") from None
        except (FileNotFoundError, PermissionError):
            raise NotFound(f"{item.path}: it cannot be opened") from None


def _options(name: str, arguments: list[str], known: str) -> tuple[dict[str, str], list[str]]:
    try:
        pairs, words = getopt.gnu_getopt(arguments, known)
    except getopt.GetoptError as error:
        flags = " ".join(f"-{flag}" for flag in known.replace(":", ""))
        raise Refusal(f"{name}: {error}. It takes {flags}") from None
    options = {flag[1:]: value for flag, value in pairs}
    if "e" in options:
        options["e"] = "\n".join(value for flag, value in pairs if flag == "-e")
    paths = words[1:] if name == "grep" and "e" not in options else words
    if operator := next(filter(_OPERATOR.fullmatch, paths), None):
        raise Refusal(f"there is no shell, so `{operator}` cannot be used: run one command a call")
    return options, words


def _number(options: dict[str, str], flag: str, default: int) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,10}", value := options.get(flag, str(default))):
        raise Refusal(f"-{flag} takes a number of lines, not {value!r}")
    return int(value)


def _last(lines: Iterator[str], count: int) -> Iterator[str]:
    """The last `count` lines. If they are too long to print, the earliest are left out."""
    kept: deque[bytes] = deque()
    size, cut, room = 0, False, MOST_BYTES - 2 * len(_CUT)
    for line in lines:
        kept.append(line.encode(errors="replace"))
        size += len(kept[-1]) + 1
        while len(kept) > count or (size > room and len(kept) > 1):
            cut = len(kept) <= count
            size -= len(kept.popleft()) + 1
    if cut or size > room:
        yield _CUT.strip()
    for row in kept:
        yield row[-room:].decode(errors="ignore")
