"""Gives up root, then becomes a program: `demote.py UID GID FD FOLDER PROGRAM ARGUMENT...`.

The program has the folder open as descriptor FD. This is a script, since none of it is safe
between a fork and an exec.
"""

import os
import sys

if __name__ == "__main__":
    user, group, descriptor = map(int, sys.argv[1:4])
    os.dup2(os.open(sys.argv[4], os.O_RDONLY), descriptor)
    os.set_inheritable(descriptor, True)
    os.chdir("/")
    os.setgroups([])
    os.setgid(group)
    os.setuid(user)
    os.execv(sys.argv[5], sys.argv[5:])
