"""Which files of a folder, a prefix or an archive are read."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import accumulate, product
from typing import NamedTuple

from purify.pipelines.options.formats import ARCHIVES
from purify.pipelines.streams.names import parse_name

_ASSET_NAME = re.compile(
    r".*\.(png|jpe?g|gif|webp|avif|svgz?|ico|bmp|tiff?|heic|css|[cm]?js|(?:css|js)\.map|wasm"
    r"|woff2?|[ot]tf|eot|mp[34]|m4[av]|webm|ogg|wav|mov|avi)(?:[?@][^/]*=[^/]*|\.download|\.下载)?",
    re.IGNORECASE | re.DOTALL,
)
"""Images, style sheets, scripts, fonts and media, also as wget and browsers name them."""
_MOST_DEEP_WILDCARDS = 4


class FileFilter(NamedTuple):
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def takes(self, path: str, given: str = "") -> bool:
        """`path` starts from the folder, and `given` is the glob that found it, if one did.

        An asset is read only if a pattern ends with its suffix.
        """
        if any(_matches(pattern, path) for pattern in self.exclude):
            return False
        wanted = [pattern for pattern in self.include if _matches(pattern, path)]
        if asset := _ASSET_NAME.fullmatch(path):
            asked = wanted if self.include else [given]
            return any(each.lower().endswith("." + asset[1].lower()) for each in asked)
        return bool(wanted) or not self.include

    def within(self, archive: str) -> "FileFilter":
        """An archive that was included as such is read whole, but for what is excluded."""
        named = (each for each in self.include if parse_name(each).format in ARCHIVES)
        if any(_matches("**/" + pattern, archive) for pattern in named):
            return self._replace(include=())
        return self


def _matches(pattern: str, path: str) -> bool:
    """In any case. One with no `/` is tried on each name in the path, another from its start."""
    pattern, names = pattern.lower().rstrip("/"), path.lower().removeprefix("./").split("/")
    if "/" not in pattern:
        return any(fnmatchcase(name, pattern) for name in names)
    # `*` crosses folders in fnmatch, so `**/` need only be able to stand for nothing too.
    first, *rest = pattern.removeprefix("./").lstrip("/").split("**/", _MOST_DEEP_WILDCARDS)
    forms = (first + "".join(each) for each in product(*((part, "*/" + part) for part in rest)))
    starts = list(accumulate(names, "{}/{}".format))
    return any(fnmatchcase(start, form) for form in forms for start in starts)
