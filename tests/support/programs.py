"""Finds and starts the real programs that tests run against."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
NODE_MODULES = ROOT / "tests" / "node" / "node_modules"


def program(name):
    """The path of a program on PATH; skips the test without it."""
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH (see .ci/install)")


def node_package(name):
    program("node")
    if not (NODE_MODULES / name).is_dir():
        pytest.skip(f"npm package {name} is missing (run npm install in tests/node)")
    return NODE_MODULES / name


def shared(relative):
    """A file of the outside test material; skips the test without it."""
    path = SHARED / relative
    return path if path.exists() else pytest.skip(f"../shared/{relative} is not here")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def server(command, port, log, **options):
    """Runs a server for the length of the block, once it accepts connections on loopback."""
    with Path(log).open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        deadline = time.monotonic() + 180
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not start:\n{Path(log).read_text()[-2000:]}")
            time.sleep(0.1)
        yield process
    finally:
        process.kill()
        process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
