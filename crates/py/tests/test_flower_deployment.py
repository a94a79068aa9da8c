"""The example app on a real SuperLink and five SuperNodes, started as the manual says."""

import os
import re
import signal
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from ridge import task

import byzopt

pytest.importorskip("flwr")

pytestmark = pytest.mark.skipif(os.name != "posix", reason="stops process groups")

PROGRAMS = Path(sys.executable).parent
ROOT = Path(__file__).parents[3]


def snippets(port):
    """The page's shell and TOML blocks, moved to a port on loopback."""
    page = (ROOT / "docs/tasks/flower-deployment.md").read_text(encoding="utf-8")
    page = re.sub(r"link\.example\.org|0\.0\.0\.0", "127.0.0.1", page).replace("8000", str(port))
    page = page.replace("examples/flower", str(ROOT / "examples/flower"))
    blocks = re.findall(r"^ *```(?:sh|toml)\n(.*?)^ *```", page, re.DOTALL | re.MULTILINE)
    return [textwrap.dedent(block).replace("\\\n", "").strip() for block in blocks]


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
            shell = ["bash", "-e", "-c", command]
            processes.append(subprocess.Popen(shell, stdin=subprocess.DEVNULL, **options))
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


def finish(command, home):
    with running([command], home) as (process,):
        assert process.wait(400) == 0


def simulated(rounds, attack):
    settings = {"step": task.STEP, "momentum": task.MOMENTUM, "batch": task.BATCH}
    problem = task.problem(*range(5))
    return byzopt.solve(problem, "br-fedbim", "nnm+cwtm", 1, rounds, attack=attack, **settings)


def assert_equals_the_simulator(output, rounds):
    # `flwr run` exits with 0 whatever happened, so only the result tells.
    attacked = simulated(rounds, "negate")
    with np.load(output) as deployed:
        for name in "xyz":
            assert_array_equal(deployed[name], getattr(attacked, name))
        assert not np.array_equal(deployed["y"], simulated(rounds, "none").y)


def test_the_example_on_one_machine(tmp_path):
    port, *node_ports = free_ports(6)
    output = tmp_path / "result.npz"
    script = snippets(port)[0].replace("910$i", "${ports[i]}")
    script = script.replace("rounds=3", f"rounds=1 output='{output}'")
    # A node that is stopped ends with a status of its own.
    finish(f"set +e; ports=({' '.join(map(str, node_ports))})\n{script}", tmp_path)
    assert_equals_the_simulator(output, rounds=1)


def test_three_secured_rounds_with_an_attacker_equal_the_simulator(tmp_path):
    port, *node_ports = free_ports(6)
    _, certificates, link, config, register, start = snippets(port)
    node, submit = start.splitlines()
    output = tmp_path / "result.npz"
    finish(certificates, tmp_path)
    (tmp_path / "config.toml").write_text(config.replace("/absolute/path/to", str(tmp_path)))
    nodes = [
        f"cd {index}; exec {node} --host 127.0.0.1 --port {node_port}".replace(
            "partition-id=0", f"partition-id={index} negate={str(index == 4).lower()}"
        )
        for index, node_port in enumerate(node_ports)
    ]
    with running([f"exec {link}"], tmp_path) as (process,):
        wait_for(port, process)
        for index in range(5):
            finish(f"mkdir {index}; cp ca.crt {index}; cd {index}\n{register}", tmp_path)
        with running(nodes, tmp_path):
            finish(f"{submit} --run-config \"output='{output}'\"", tmp_path)
    assert_equals_the_simulator(output, rounds=3)
