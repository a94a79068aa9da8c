"""Imports, threads and forks."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import byzopt


def run(program):
    environment = os.environ | {"RAYON_NUM_THREADS": "3"}
    command = [sys.executable, "-c", textwrap.dedent(program)]
    subprocess.run(command, check=True, timeout=120, env=environment)


def test_the_import_is_light():
    run("""
        import sys, byzopt
        byzopt.aggregate([{"w": [1.0]}] * 3, "cwmed", 1)
        assert not {"torch", "flwr"} & set(sys.modules)
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_has_threads_of_its_own():
    run("""
        import os, signal, numpy as np, byzopt
        rows = np.random.default_rng(0).normal(size=(9, 50_000))

        class Bowl:
            def lower(self, x, y, *arguments):
                return {"loss": 0, "gradient": y - x, "hessian_product": y, "cross_product": y}

            def upper(self, x, y, *arguments):
                return {"loss": 0, "gradient_x": x, "gradient_y": y}

        def work():
            problem = byzopt.Problem(rows[0], rows[1], [Bowl()] * 3)
            solved = byzopt.solve(problem, "br-fedbi", "cwtm", 1, 1, 0.1, attack="alie")
            values = [byzopt.aggregate(rows[:, :d], "nnm+cwtm", 2) for d in (9_000, 50_000)]
            return [array.sum() for array in (solved.x, *values)]

        expected = work()
        for generation in range(2):
            if os.fork():
                os._exit(os.wait()[1] != 0)
            signal.alarm(60)
            assert work() == expected and byzopt._native.get_threads() == 3
    """)


def test_the_number_of_threads_changes_no_bit():
    run("""
        import numpy as np, byzopt
        rows = np.random.default_rng(0).normal(size=(9, 50_000))
        values = set()
        for threads in (2, 1, 4, 4, 1):
            byzopt.set_threads(threads)
            values.add(byzopt.aggregate(rows, "gm", 2).tobytes())
            assert byzopt._native.get_threads() == threads
        assert len(values) == 1
    """)
    with pytest.raises(ValueError, match="from 1"):
        byzopt.set_threads(0)


def test_other_threads_run_during_a_call():
    # With this switch interval, the other thread runs only where the lock is given up.
    run("""
        import sys, threading, numpy as np, byzopt
        rows = np.ones((25, 200_000), np.float32)
        byzopt.aggregate(rows, "cwtm", 7)
        sys.setswitchinterval(1000)
        gate, ran = threading.Lock(), []
        gate.acquire()
        threading.Thread(target=lambda: ran.append(gate.acquire())).start()
        gate.release()
        assert any(byzopt.aggregate(rows, "cwtm", 7) is not None and ran for _ in range(1000))
    """)


def test_threads_may_share_their_input():
    rows = np.random.default_rng(0).normal(size=(9, 30_000))
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda f: byzopt.aggregate(rows, "cwtm", f % 4), range(16)))
    for f, value in enumerate(values):
        assert_array_equal(value, byzopt.aggregate(rows, "cwtm", f % 4))


def test_threads_take_turns_at_one_centre():
    aggregator, rows = byzopt.Aggregator("cclip(radius=100)", 1), np.full((9, 10_000), 100.0)
    with ThreadPoolExecutor(4) as pool:
        centres = sorted(value[0] for value in pool.map(aggregator, [rows] * 16))
    assert centres == pytest.approx(range(1, 17))


def test_threads_never_share_a_round():
    rows = np.random.default_rng(0).normal(size=(9, 10_000))
    aggregator = byzopt.Aggregator("bucket+cwmed", 2)
    with ThreadPoolExecutor(4) as pool:
        values = sorted(value.tobytes() for value in pool.map(aggregator, [rows] * 64))
    rounds = (byzopt.aggregate(rows, "bucket+cwmed", 2, round=round) for round in range(64))
    assert values == sorted(value.tobytes() for value in rounds) and aggregator.round == 64


# The centre moves by 1 in each round, so a copy's next result tells whether it fits the round.
WALKER = """
        import copy, os, signal, threading, numpy as np, byzopt
        aggregator = byzopt.Aggregator("cclip(radius=400)", 1)
        rows = np.full((9, 160_000), 1e9)

        def is_whole(aggregator):
            return abs(aggregator(rows)[0] - aggregator.round) < 0.01
"""


@pytest.mark.parametrize("updates", ["rows", "[{'w': row, 'steps': 1} for row in rows]"])
def test_an_interrupt_anywhere_in_the_first_call_is_an_interrupt(updates):
    run(f"""
        import inspect, itertools, sys, numpy as np, byzopt
        rows = np.ones((3, 2))
        updates = {updates}

        def interrupt(frame, event, argument):
            # Python ignores what a generator raises while it is being closed.
            is_generator = frame.f_code.co_flags & inspect.CO_GENERATOR
            if event == "call" and not is_generator and next(calls) == chosen:
                raise KeyboardInterrupt

        for chosen in itertools.count():
            calls = itertools.count()
            try:
                sys.setprofile(interrupt)
                byzopt.aggregate(updates, "cwmed", 1)
            except KeyboardInterrupt:
                continue
            sys.setprofile(None)
            assert 0 < next(calls) <= chosen, "the interrupt was lost"
            break
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs signals")
def test_an_interrupt_leaves_the_round_and_the_centre_together():
    run(f"""{WALKER}
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for _ in range(10):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.002)
                while True:
                    aggregator(rows)
            except KeyboardInterrupt:
                assert is_whole(aggregator)
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_or_a_copy_during_a_call_gets_a_whole_aggregator():
    run(f"""{WALKER}
        called = threading.Event()

        def keep_calling():
            while True:
                aggregator(rows)
                called.set()

        threading.Thread(target=keep_calling, daemon=True).start()
        for _ in range(10):
            called.clear()
            called.wait()
            if not os.fork():
                signal.alarm(60)
                os._exit(not is_whole(aggregator))
            if os.wait()[1] or not is_whole(copy.copy(aggregator)):
                os._exit(1)
        os._exit(0)
    """)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_too_little_memory_is_an_error():
    run("""
        import resource, numpy as np, pytest, byzopt
        rows = np.random.default_rng(0).normal(size=(16_384, 2))
        byzopt.aggregate(rows[:500], "krum", 1)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
        for updates in (rows, [{"w": np.broadcast_to(np.float16(1), 2**27)}] * 3):
            with pytest.raises(MemoryError):
                byzopt.aggregate(updates, "krum", 1)
    """)
