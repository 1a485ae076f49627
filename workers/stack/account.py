"""The user that Postgres runs as. It refuses to run as root, so under root it is `nobody`.

Root's folders are closed to that user, and it is not for us to open them. Postgres gets no right
to pass through them either. Its own folder is handed to it already open, and its programs are
copied to where anyone may run them.
"""

import fcntl
import hashlib
import os
import pwd
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from purify.pipelines.core.errors import ServiceError

PUBLIC = Path("/var/cache/purify")
_DESCRIPTOR = 9


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int
    programs: Path
    folder: Path
    """These two are the paths by which this account reaches them."""
    launcher: tuple[str, ...] = ()

    def command(self, program: str, *words: str | Path) -> list[str]:
        return [*self.launcher, *map(str, (self.programs / program, *words))]

    def take(self, path: Path) -> None:
        """Make `path`, and all in it, this account's."""
        if not self.launcher or path.stat().st_uid == self.uid:
            return
        # Change the top folder last, since its owner shows that the whole change is done.
        for entry in [*path.rglob("*"), path]:
            os.chown(entry, self.uid, self.gid, follow_symlinks=False)


def account_for(programs: Path, folder: Path) -> Account:
    """An account, not root, that can run Postgres from `programs` and enter `folder`."""
    if os.geteuid() != 0:
        return Account(os.geteuid(), os.getegid(), programs, folder)
    try:
        nobody = pwd.getpwnam("nobody")
        uid, gid = nobody.pw_uid, nobody.pw_gid
    except KeyError:
        uid = gid = 65534
    script = Path(__file__).with_name("demote.py")
    launcher = tuple(map(str, (sys.executable, "-I", "-S", script, uid, gid, _DESCRIPTOR, folder)))

    def works(*command: str | Path) -> bool:
        return subprocess.run([*launcher, *command], capture_output=True, cwd="/").returncode == 0

    refusal = ServiceError(
        f"Postgres refuses to run as root, and no other user can run it in {folder}. "
        "Run this as an ordinary user, or choose a --home that others may pass through, "
        "such as /var/lib/purify."
    )
    ways = (folder, Path(f"/proc/self/fd/{_DESCRIPTOR}"))
    way = next((each for each in ways if works("/bin/sh", "-c", 'test -x "$0/."', each)), None)
    if way and not works(programs / "postgres", "--version"):
        try:
            programs = _public_copy(programs.parent) / programs.name
        except OSError as error:
            raise refusal from error
    if not way or not works(programs / "postgres", "--version"):
        raise refusal
    return Account(uid, gid, programs, way, launcher)


def _public_copy(prefix: Path) -> Path:
    """One for all the homes that have the same packages."""
    packages = sorted(path.name for path in prefix.glob("conda-meta/*.json"))
    copy = PUBLIC / hashlib.sha256(repr(packages).encode()).hexdigest()[:12]
    PUBLIC.mkdir(exist_ok=True)
    PUBLIC.chmod(0o755)
    with open(PUBLIC / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not copy.exists():
            draft = copy.with_suffix(".new")
            shutil.rmtree(draft, ignore_errors=True)
            shutil.copytree(prefix, draft, symlinks=True)
            for name in ("postgres", "initdb"):
                _relocate(draft / "bin" / name, os.fsencode(prefix), os.fsencode(copy))
            draft.rename(copy)
    return copy


def _relocate(program: Path, old: bytes, new: bytes) -> None:
    """Replace the install path that conda wrote into the program. It is padded with NULs."""

    def rewritten(found: re.Match[bytes]) -> bytes:
        return found[0].rstrip(b"\0").replace(old, new).ljust(len(found[0]), b"\0")

    program.write_bytes(re.sub(re.escape(old) + rb"[^\0]*\0+", rewritten, program.read_bytes()))
