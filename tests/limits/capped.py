"""Runs Python under a cap on memory and on processor time, which a busy machine does not use up."""

import resource
import subprocess
import sys

from tests.support.programs import ROOT

MEGABYTES = 1_500


def capped(*arguments, seconds=10):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (MEGABYTES << 20, MEGABYTES << 20))

    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode >= 0, f"Stopped by signal {-done.returncode}, at the cap."
    assert "Traceback" not in done.stderr, done.stderr
    return done


def nestwise(*arguments, **caps):
    return capped(ROOT / "manage.py", *arguments, **caps)
