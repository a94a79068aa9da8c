"""The example app on a real SuperLink and five SuperNodes, all on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from ridge import task

import byzopt

pytest.importorskip("flwr")

PROGRAMS = Path(sys.executable).parent


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [one.getsockname()[1] for one in sockets]


def wait_for(port, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return
        time.sleep(0.2)
    pytest.fail("the SuperLink did not start")


@contextmanager
def running(commands, home):
    """Each command leads a process group of its own, so that its pid also stops its children."""
    environment = {key: value for key, value in os.environ.items() if "proxy" not in key.lower()}
    environment["FLWR_HOME"] = str(home)
    environment["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    environment["PYTHONPATH"] = str(Path(byzopt.__file__).parents[1])
    processes = []
    try:
        for command in commands:
            options = {"env": environment, "cwd": home, "start_new_session": True}
            processes.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, **options))
        yield processes
    finally:
        stop(processes)


def stop(processes):
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + 10
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.skipif(os.name != "posix", reason="stops process groups")
def test_three_rounds_with_an_attacker_equal_the_simulator(tmp_path):
    port, *node_ports = free_ports(6)
    address, output = f"127.0.0.1:{port}", tmp_path / "result.npz"
    (tmp_path / "config.toml").write_text(
        f'[superlink]\ndefault = "loop"\n[superlink.loop]\naddress = "{address}"\ninsecure = true\n'
    )
    on_loopback = ["--insecure", "--host", "127.0.0.1", "--port"]
    nodes = [
        ["flower-supernode", *on_loopback, str(node_port), "--superlink", address, "--node-config"]
        + [f"partition-id={index} negate={str(index == 4).lower()}"]
        for index, node_port in enumerate(node_ports)
    ]
    app = Path(task.__file__).parents[1]
    submit = ["flwr", "run", app, "loop", "--stream", "--run-config", f"output='{output}'"]
    with running([["flower-superlink", *on_loopback, str(port)]], tmp_path) as (link,):
        wait_for(port, link)
        with running([*nodes, submit], tmp_path) as processes:
            processes[-1].wait(400)

    def simulated(attack):
        settings = {"step": task.STEP, "momentum": task.MOMENTUM, "batch": task.BATCH}
        problem = task.problem(*range(5))
        return byzopt.solve(problem, "br-fedbim", "nnm+cwtm", 1, 3, attack=attack, **settings)

    # `flwr run` exits with 0 whatever happened, so only the result tells.
    with np.load(output) as deployed:
        for name in "xyz":
            assert_array_equal(deployed[name], getattr(simulated("negate"), name))
        assert not np.array_equal(deployed["y"], simulated("none").y)
