"""The example apps on a real SuperLink and five SuperNodes, started as the manual says."""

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
from numpy.testing import assert_allclose, assert_array_equal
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


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """Five registered nodes, of which the last attacks. It gives a function that runs an app."""
    tmp_path = tmp_path_factory.mktemp("federation")
    port, *node_ports = free_ports(6)
    _, certificates, link, config, register, start = snippets(port)
    node, submit = start.splitlines()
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
            yield lambda app, settings: finish(
                f'{submit.replace("examples/flower", f"examples/{app}")} --run-config "{settings}"',
                tmp_path,
            )


def test_three_secured_rounds_with_an_attacker_equal_the_simulator(secured, tmp_path):
    output = tmp_path / "result.npz"
    secured("flower", f"output='{output}'")
    assert_equals_the_simulator(output, rounds=3)


def test_robust_fedadam_trains_batchnorm_under_attack_and_across_a_restart(secured, tmp_path):
    pytest.importorskip("torch")
    from batchnorm import client
    from flwr.serverapp.strategy import FedAdam
    from test_flower_statistics import negating, train

    from byzopt.flower import Robust

    checkpoint = tmp_path / "server.zip"
    for rounds in (1, 2):
        secured("flower-adam", f"rounds={rounds} checkpoint='{checkpoint}'")

    def strategy(**options):
        return Robust(FedAdam(fraction_evaluate=0), "nnm+cwtm", 1, **options)

    # With no nodes, the result can only come from the checkpoint.
    reader, local = strategy(checkpoint=checkpoint, connect_timeout=0), strategy()
    deployed, expected = train(reader, [], 2), train(local, [client.train] * 4 + [negating], 2)
    assert [len(one.used) for one in reader.history] == [5, 5]
    for key, array in expected.arrays.items():
        assert_allclose(deployed.arrays[key].numpy(), array.numpy(), rtol=1e-4, atol=1e-5)
    assert deployed.arrays["1.running_var"].numpy().min() > 0
    first, second, *_ = reader.ranking()
    assert first.distance > 100 * second.distance
