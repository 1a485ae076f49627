"""Counts tokens with tiktoken if its vocabulary can be had, and never waits long for it."""

import base64
import contextlib
import hashlib
import logging
import os
import tempfile
import threading
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from purify.pipelines.core.atomic import atomic_write
from purify.pipelines.core.errors import SettingsError
from purify.pipelines.core.home import home
from purify.pipelines.judges.llm.prompting.token_estimate import TokenEstimate

if TYPE_CHECKING:
    import tiktoken

DOWNLOAD_SECONDS = 4
_RETRY_SECONDS = 7 * 24 * 3600
_VOCABULARIES = "https://openaipublic.blob.core.windows.net/encodings"
_SHA256 = {
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
}
_loading = threading.Lock()


class Tokenizer(Protocol):
    def count(self, rows: Sequence[str]) -> tuple[Sequence[int], Sequence[float]]:
        """For each row, none of them empty: the most tokens it takes, and the likely number."""


class _Exact:
    def __init__(self, encoding: "tiktoken.Encoding") -> None:
        self._encode = encoding.encode_ordinary

    def count(self, rows: Sequence[str]) -> tuple[list[int], list[int]]:
        counts = [len(self._encode(row)) for row in rows]
        return counts, counts


def tokenizer() -> Tokenizer:
    """The one that PURIFY_TOKENIZER names: an encoding, a .tiktoken file, or `estimate`."""
    with _loading:
        return _load(os.environ.get("PURIFY_TOKENIZER") or "o200k_base", home() / "tiktoken")


@cache
def _load(name: str, own_folder: Path) -> Tokenizer:
    if name == "estimate":
        return TokenEstimate()
    if name not in _SHA256:
        return _Exact(_read_encoding(Path(name)))
    # tiktoken would download with no time-out, so it is only ever shown a file that is there.
    file_name = hashlib.sha1(f"{_VOCABULARIES}/{name}.tiktoken".encode()).hexdigest()
    folders = [os.environ.get(f"{owner}_CACHE_DIR") for owner in ("TIKTOKEN", "DATA_GYM")]
    for folder in filter(None, [*folders, f"{tempfile.gettempdir()}/data-gym-cache", own_folder]):
        if _is_whole(Path(folder, file_name), name):
            return _Exact(_cached_encoding(name, Path(folder)))
    if _download_in_time(name, own_folder / file_name):
        return _Exact(_cached_encoding(name, own_folder))
    return TokenEstimate()


def _is_whole(path: Path, name: str) -> bool:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() == _SHA256[name]
    except OSError:
        return False


def _download_in_time(name: str, path: Path) -> bool:
    tried = path.with_name(f"{name}.tried")
    with contextlib.suppress(OSError):
        if time.time() - tried.stat().st_mtime < _RETRY_SECONDS:
            return False
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        tried.touch()
        # A slow download goes on behind the run, and serves the next one.
        download = threading.Thread(target=_download, args=(name, path), daemon=True)
        download.start()
        download.join(DOWNLOAD_SECONDS)
    if _is_whole(path, name):
        return True
    logging.getLogger("purify").warning(
        "tiktoken's vocabulary could not be fetched, so tokens are estimated, on the high side. "
        "To try again, delete %s",
        tried,
    )
    return False


def _download(name: str, path: Path) -> None:
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import urlopen

    source = os.environ.get("PURIFY_VOCABULARY_URL") or _VOCABULARIES
    try:
        with urlopen(f"{source.rstrip('/')}/{name}.tiktoken", timeout=30) as response:
            vocabulary = response.read()
        with atomic_write(path) as file:
            file.write(vocabulary)
    except HTTPError as refusal:
        refusal.close()
    except (OSError, ValueError, HTTPException):
        pass  # The caller finds no file, and says so.


def _cached_encoding(name: str, folder: Path) -> "tiktoken.Encoding":
    import tiktoken

    before = os.environ.get("TIKTOKEN_CACHE_DIR")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(folder)
    try:
        return tiktoken.get_encoding(name)
    finally:
        if before is None:
            del os.environ["TIKTOKEN_CACHE_DIR"]
        else:
            os.environ["TIKTOKEN_CACHE_DIR"] = before


def _read_encoding(path: Path) -> "tiktoken.Encoding":
    import tiktoken
    from tiktoken_ext.openai_public import r50k_pat_str  # type: ignore[import-untyped]

    try:
        rows = (row.split() for row in path.read_bytes().splitlines() if row)
        ranks = {base64.b64decode(token): int(rank) for token, rank in rows}
        if len(set(ranks.values())) < len(ranks) or any(
            bytes([b]) not in ranks for b in range(256)
        ):
            raise ValueError("it is not a whole vocabulary")
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"PURIFY_TOKENIZER must be {', '.join(_SHA256)}, estimate or a .tiktoken file, "
            f"and {path} is none of them ({error})"
        ) from None
    return tiktoken.Encoding(
        path.stem, pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={}
    )
