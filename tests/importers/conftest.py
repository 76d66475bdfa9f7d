import os
import secrets
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest

from tests.support.programs import free_port, program, server


def _connect(address):
    """The port opens a moment before the server accepts anyone."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return psycopg.connect(address, autocommit=True)
        except psycopg.OperationalError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


@pytest.fixture(scope="session")
def pg_dump():
    """pg_dump(script, flags) runs the script in a new PostgreSQL database and dumps it."""
    initdb, postgres, dump = program("initdb"), program("postgres"), program("pg_dump")
    port = free_port()
    address = f"postgresql://tester@127.0.0.1:{port}"

    def run(script, flags):
        name = f"test_{secrets.token_hex(6)}"
        with _connect(f"{address}/postgres") as connection:
            connection.execute(f"CREATE DATABASE {name}")
        with _connect(f"{address}/{name}") as connection:
            connection.execute(script)
        return subprocess.check_output([dump, *flags, f"{address}/{name}"], text=True)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # PostgreSQL refuses to run as root.
        user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        if user:
            shutil.chown(folder, "nobody")
        data = Path(folder) / "data"
        setup = [initdb, "-D", data, "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(_resolved(setup), check=True, capture_output=True, **user)
        start = [postgres, "-D", data, "-p", str(port), "-h", "127.0.0.1", "-k", "", "-F"]
        with server(_resolved(start), port, Path(folder) / "log", **user) as process:
            yield run
            process.terminate()
            process.wait()


def _resolved(command):
    return [Path(command[0]).resolve(), *command[1:]]
