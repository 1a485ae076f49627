"""The user that Postgres runs as. It refuses to run as root.

Root's home and temporary folders are closed to other users, and it is not for us to open them. So
under root we take the first of these ways that can reach the files, the least powerful first:

nobody      the user `nobody`
search      `nobody`, keeping the capability to pass through and read any folder
override    `nobody`, keeping the capability to ignore file modes; Docker grants only this one
namespace   a user namespace, in which root's files look like `nobody`'s
"""

import os
import pwd
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from purify.pipelines.core.errors import ServiceError

WAYS = ("nobody", "search", "override", "namespace")


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int
    launcher: tuple[str, ...] = ()

    def command(self, *words: str | Path) -> list[str]:
        return [*self.launcher, *map(str, words)]

    def take(self, path: Path) -> None:
        """Make `path`, and all in it, this account's."""
        if not self.launcher or path.stat().st_uid == self.uid:
            return
        # The top goes last, since it is the sign that all is done.
        for entry in [*path.rglob("*"), path]:
            os.chown(entry, self.uid, self.gid, follow_symlinks=False)


def account_for(program: Path, folder: Path) -> Account:
    """An account, not root, that can run `program` and enter `folder`."""
    if os.geteuid() != 0:
        return Account(os.geteuid(), os.getegid())
    for way in WAYS:
        account = _account(way)
        probe = account.command("/bin/sh", "-c", 'cd "$1" && "$2" --version', "-", folder, program)
        if subprocess.run(probe, capture_output=True, cwd="/").returncode == 0:
            return account
    raise ServiceError(
        f"Postgres refuses to run as root, and no other user can run {program} in {folder}. "
        "Run this as an ordinary user, or choose a --home that others may pass through, "
        "such as /var/lib/purify."
    )


def _account(way: str) -> Account:
    try:
        nobody = pwd.getpwnam("nobody")
        uid, gid = nobody.pw_uid, nobody.pw_gid
    except KeyError:
        uid = gid = 65534
    script = str(Path(__file__).with_name("demote.py"))
    launcher = (sys.executable, "-I", "-S", script, way, str(uid), str(gid))
    return Account(0, 0, launcher) if way == "namespace" else Account(uid, gid, launcher)
