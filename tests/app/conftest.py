import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


@pytest.fixture
def serving(tmp_path):
    """Runs an app, which must leave no temporary file and print no traceback."""
    pytest.importorskip("shiny")
    short = tempfile.TemporaryDirectory()  # as a user's is
    (tmp_path / "temp").symlink_to(short.name)

    @contextmanager
    def serve(folder=short.name):
        with subprocess.Popen(
            [sys.executable, "-m", "edusim", "app", "--no-browser"],
            env=os.environ | {"TMPDIR": str(folder)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                process.address = re.search(r"http://[\d.]+:\d+", process.stdout.readline())[0]
                yield process
            finally:
                process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate()[1]
        assert not list(Path(folder).rglob("*"))

    with short:
        yield serve


@pytest.fixture
def server(serving):
    with serving() as process:
        yield process


@pytest.fixture
def app(server):
    return server.address
