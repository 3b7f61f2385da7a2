"""`rdco ui`: Dagster's webserver and daemon for a workspace, on loopback."""

import os
import signal
import socket
import sys
from pathlib import Path
from typing import NoReturn

from rdco_assets.core.errors import RefusedError
from rdco_assets.pipeline import report_server
from rdco_assets.pipeline.instance import close_earlier_runs, prepare_home
from rdco_assets.pipeline.report_server import HOST, REPORT_VARIABLE
from rdco_assets.workspace import ROOT_VARIABLE, Workspace


def check_port(port: int) -> None:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            raise RefusedError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from error


def serve(workspace: Workspace, port: int) -> NoReturn:
    """Start the server of the report, and become `dagster dev`."""
    prepare_home(workspace)
    close_earlier_runs(workspace)
    os.chdir(workspace.dagster_home)  # Anywhere else, Dagster warns that it ignores the workspace's dagster.yaml.
    # `dagster dev` ignores SIGTERM if it inherits an ignored SIGINT, as a shell's background job does.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    environment = os.environ | {
        "DAGSTER_HOME": str(workspace.dagster_home),
        REPORT_VARIABLE: f"{report_server.start(workspace, port)}/report.html",
        ROOT_VARIABLE: str(workspace.root),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
    }
    dagster = [sys.executable, "-W", "ignore:Function `dev_command` is superseded", "-m", "dagster"]
    where = ["--workspace", str(workspace.root / "workspace.yaml"), "--host", HOST, "--port", str(port)]
    os.execve(sys.executable, [*dagster, "dev", *where, "--log-level", "warning"], environment)
