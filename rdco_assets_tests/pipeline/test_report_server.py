import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest

from rdco_assets_tests import direct

pytestmark = [pytest.mark.slow, pytest.mark.reported]

# Like `rdco ui`, it starts the server and then becomes another program.
PARENT = """
import os, sys
from rdco_assets.pipeline.report_server import start
from rdco_assets.workspace import Workspace
print(start(Workspace.open(sys.argv[1]), int(sys.argv[2])), flush=True)
os.execvp("sleep", ["sleep", "300"])
"""


@contextmanager
def served(user, ui_port, scratch):
    scratch.mkdir()
    command, pipes = [sys.executable, "-c", PARENT, user.root, str(ui_port)], subprocess.PIPE
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, stdout=pipes, stderr=pipes, text=True, env=environment) as parent:
        try:
            origin, _, port = parent.stdout.readline().strip().rpartition(":")
            assert origin == "http://127.0.0.1"
            yield parent, int(port)
        finally:
            parent.kill()
        assert parent.communicate() == ("", "")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def get(port, path, **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("GET", path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.headers.get_content_type(), reply.read().decode()


def is_free(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def soon(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_it_builds_the_report_and_a_tear_sheet_and_leaves_the_users_files_alone(swept, tmp_path):
    (swept.root / "report.html").write_text("mine")
    trial = swept.state.book.find(direct.survivors(swept)[0])[0]
    before, wanted = swept.files(), free_port()
    with served(swept, wanted - 1, tmp_path / "scratch") as (_, port):
        assert port == wanted
        status, kind, report = get(port, "/report.html", Host=f"localhost:{port}")
        assert (status, kind) == (200, "text/html")
        assert "of 8 trials" in report
        status, kind, sheet = get(port, f"/trials/{trial.id}")
        assert (status, kind) == (200, "text/html")
        assert trial.id in sheet
        assert sheet != report
    assert {path: content for path, content in swept.files().items() if path in before} == before
    assert [path.name for path in swept.root.glob("*.html")] == ["report.html"]


def test_it_takes_another_port_and_refuses_in_one_sentence(sealed, tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        served(sealed, taken.getsockname()[1] - 1, tmp_path / "scratch") as (_, port),
    ):
        assert port != taken.getsockname()[1]
        assert get(port, "/report.html") == (409, "text/plain", sealed.refused("report").removeprefix("Error: "))
        assert get(port, "/report.html", Host=f"localhost.example.com:{port}")[0] == 403
        for path in ("/", "/rdco.toml", "/trials/", "/trials/--help", "/trials/../rdco.toml"):
            assert get(port, path)[0] == 404


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_it_ends_with_its_parent_even_in_the_middle_of_a_page(sealed, tmp_path, ending):
    scratch = tmp_path / "scratch"
    with sealed.workspace.lock(), served(sealed, free_port() - 1, scratch) as (parent, port):
        with closing(HTTPConnection("127.0.0.1", port)) as waiting:
            waiting.request("GET", "/report.html")
            assert get(port, "/")[0] == 404
            parent.send_signal(ending)
            assert soon(lambda: is_free(port))
        assert soon(lambda: not any(scratch.iterdir()))
