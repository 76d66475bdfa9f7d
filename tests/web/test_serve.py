import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from designer.data_folder import secret_key
from tests.support.programs import ROOT


def refusal(*options):
    command = [sys.executable, ROOT / "manage.py", "serve", "--no-browser", *map(str, options)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    return done.stderr


def test_a_port_in_use_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another" in refusal("--data", tmp_path, "--port", taken.getsockname()[1])


def test_a_data_folder_that_is_a_file_is_explained(tmp_path):
    (tmp_path / "file").touch()
    assert "as the data folder" in refusal("--data", tmp_path / "file")


def test_those_who_start_together_agree_on_one_private_secret_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        [key] = set(pool.map(secret_key, [tmp_path] * 8))
    assert len(key) > 50
    assert sys.platform == "win32" or not (tmp_path / "secret-key").stat().st_mode & 0o077
