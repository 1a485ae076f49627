"""Server programs, installed once from conda-forge."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from purify.pipelines.core.errors import ServiceError, SettingsError

# A data folder opens only with the major version of Postgres that made it.
SERVERS = ("postgresql 18.*", "pgvector >=0.8", "redis-server 8.*")

# The install writes the folder's path into the programs, over a placeholder this long.
_LONGEST_PATH = 255


def install(
    folder: Path,
    packages: Sequence[str] = SERVERS,
    *,
    announce: Callable[[], None] = lambda: None,
) -> Path:
    """The `bin` folder that holds `packages`. `announce` is called if they must be fetched."""
    folder = folder.resolve()
    prefix = folder / "env"
    _check_path(prefix)
    folder.mkdir(parents=True, exist_ok=True)
    # Written last, and naming the path: a half-done or moved install does not count.
    stamp = folder / "installed.json"
    wanted = json.dumps({"version": 1, "prefix": str(prefix), "packages": list(packages)})
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (stamp.exists() and stamp.read_text() == wanted and (prefix / "bin").is_dir()):
            announce()
            stamp.unlink(missing_ok=True)
            shutil.rmtree(prefix, ignore_errors=True)
            folder.chmod(0o755)
            _fetch(prefix, folder / "downloads", packages, lock.fileno())
            stamp.write_text(wanted)
    return prefix / "bin"


def _check_path(prefix: Path) -> None:
    if len(os.fsencode(prefix)) > _LONGEST_PATH:
        raise SettingsError(
            f"Postgres cannot be installed in {prefix}: the path is over {_LONGEST_PATH} bytes. "
            "Choose a shorter --home."
        )
    # initdb hands its own path to a shell, inside double quotes.
    if awkward := sorted(set(str(prefix)) & set('"$`\\\n')):
        raise SettingsError(
            f"Postgres cannot run from {prefix}: the path holds {awkward[0]!r}. "
            "Choose another --home."
        )


def _fetch(prefix: Path, downloads: Path, packages: Sequence[str], lock: int) -> None:
    channel = os.environ.get("PURIFY_CONDA_CHANNEL") or "conda-forge"
    script = Path(__file__).with_name("conda.py")
    done = subprocess.run(
        [sys.executable, "-P", script, channel, prefix, downloads, *packages],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        # Under root, another user runs these programs.
        umask=0o022,
        # If we are killed, the lock stays held for as long as the installer still writes.
        pass_fds=[lock],
    )
    if done.returncode:
        raise ServiceError(
            f"Could not install {', '.join(packages)} from conda-forge: "
            f"{done.stderr.strip() or 'the installer was killed'}\n"
            "Check the network, or name a mirror in PURIFY_CONDA_CHANNEL, or use your own servers "
            "with PURIFY_DATABASE_URL and PURIFY_REDIS_URL."
        )
    shutil.rmtree(downloads, ignore_errors=True)
