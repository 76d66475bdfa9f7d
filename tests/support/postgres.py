"""A real PostgreSQL on loopback, as a fixture or around a command that reads DATABASE_URL:

python -m tests.support.postgres pytest tests/web
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.support.programs import free_port, program, server


@contextmanager
def running(*settings):
    """Yields the server's URL. PostgreSQL refuses to run as root, so root runs it as nobody."""
    initdb, postgres = (Path(program(name)).resolve() for name in ("initdb", "postgres"))
    with tempfile.TemporaryDirectory(prefix="nestwise-postgres-") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        create = [
            initdb,
            "data",
            "-U",
            "nestwise",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]
        subprocess.run(create, check=True, capture_output=True, **options)
        port = free_port()
        command = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        command += [f"--{setting}" for setting in settings]
        with server(command, port, Path(folder, "log"), **options) as process:
            try:
                url = f"postgresql://nestwise@127.0.0.1:{port}/postgres"
                _wait_until_ready(url)
                yield url
            finally:
                process.send_signal(signal.SIGINT)
                process.wait()


def _wait_until_ready(url):
    for _ in range(600):
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            time.sleep(0.1)
    return psycopg.connect(url).close()


def new_database(url):
    """The URL of an empty database on the same server."""
    name = f"nestwise_{secrets.token_hex(4)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


@pytest.fixture(scope="module")
def postgres_url():
    with running() as url:
        yield url


if __name__ == "__main__":
    with running() as url:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "DATABASE_URL": url}))
