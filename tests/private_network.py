"""A network that has loopback alone.

TensorFlow's workers listen on every interface, whatever address they are given.
"""

import contextlib
import shutil
import subprocess
import sys

import pytest

# Sets IFF_UP and IFF_RUNNING through SIOCSIFFLAGS, and then holds the namespace open.
_HOLD = """
import fcntl, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))
print("ready", flush=True)
sys.stdin.read()
"""


@contextlib.contextmanager
def private_network():
    """Yields the words that, put before a command, run it in such a network."""
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("Needs Linux's network namespaces.")
    command = ["unshare", "--map-root-user", "--net", sys.executable, "-c", _HOLD]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as holder:
        if not holder.stdout.readline():
            pytest.skip("This system allows no network namespace.")
        target = f"--target={holder.pid}"
        yield ["nsenter", target, "--user", "--net", "--preserve-credentials"]
