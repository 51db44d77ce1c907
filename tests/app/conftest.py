import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest


@pytest.fixture
def serving(tmp_path):
    """Runs an app, which must leave no temporary file and print no traceback."""
    pytest.importorskip("shiny")
    (tmp_path / "temp").mkdir()

    @contextmanager
    def serve():
        with subprocess.Popen(
            [sys.executable, "-m", "edusim", "app", "--no-browser"],
            env=os.environ | {"TMPDIR": str(tmp_path / "temp")},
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
        assert not list((tmp_path / "temp").rglob("*"))

    return serve


@pytest.fixture
def server(serving):
    with serving() as process:
        yield process


@pytest.fixture
def app(server):
    return server.address
