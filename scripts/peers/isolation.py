"""Moves this program into a network namespace that has only loopback, where the system allows one."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

_ENTERED = "SUPERAGENT_PEERS_ISOLATED"
# From <linux/sockios.h> and <net/if.h>.
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def isolate() -> bool:
    """Starts this program afresh in the namespace, so call it early. False where there can be none."""
    if os.environ.get(_ENTERED) == str(os.getpid()):
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        return True
    if shutil.which("unshare"):
        for unshare in (["unshare", "--net"], ["unshare", "--net", "--map-root-user"]):
            if subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
                sys.stdout.flush()
                command = [*unshare, sys.executable, *sys.orig_argv[1:]]
                os.execvpe("unshare", command, os.environ | {_ENTERED: str(os.getpid())})
    return False
