"""Gives up root, then becomes a program: `demote.py WAY UID GID PROGRAM ARGUMENT...`.

account.py lists the ways. This is a script, since none of it is safe between a fork and an exec.
"""

import ctypes
import os
import sys

# From linux/capability.h, prctl.h, securebits.h and sched.h.
_CAPABILITIES = {"override": 1, "search": 2}
_CAPABILITY_VERSION_3 = 0x20080522
_PR_SET_SECUREBITS = 28
_PR_SET_NO_NEW_PRIVS = 38
_PR_CAP_AMBIENT = 47
_PR_CAP_AMBIENT_RAISE = 2
_SECBIT_NO_SETUID_FIXUP = 4
_CLONE_NEWUSER = 0x10000000


def _call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), function)


def _prctl(option: int, first: int, second: int = 0) -> None:
    _call("prctl", option, *(ctypes.c_ulong(value) for value in (first, second, 0, 0)))


def _become(uid: int, gid: int) -> None:
    os.setgroups([])
    os.setgid(gid)
    os.setuid(uid)


def _become_keeping(capability: int, uid: int, gid: int) -> None:
    # Keeps capabilities over setuid, and lets access(2), which Postgres asks, count them.
    _prctl(_PR_SET_SECUREBITS, _SECBIT_NO_SETUID_FIXUP)
    _become(uid, gid)
    mask = 1 << capability
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    _call("capset", header, (ctypes.c_uint32 * 6)(mask, mask, mask, 0, 0, 0))
    _prctl(_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE, capability)
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)


def _appear_as(uid: int, gid: int) -> None:
    own_group = os.getegid()
    _call("unshare", _CLONE_NEWUSER)
    maps = {"setgroups": "deny", "uid_map": f"{uid} 0 1", "gid_map": f"{gid} {own_group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)


if __name__ == "__main__":
    way, user, group = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    os.chdir("/")
    if way == "namespace":
        _appear_as(user, group)
    elif way in _CAPABILITIES:
        _become_keeping(_CAPABILITIES[way], user, group)
    else:
        _become(user, group)
    os.execv(sys.argv[4], sys.argv[4:])
