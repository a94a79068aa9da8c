"""Checks an installed byzopt in a few seconds, with nothing but NumPy.

Each check covers something that a build or a platform can break: the vector instructions, the threads,
the embedded files, and the file system.
"""

import importlib.metadata
import importlib.resources
import pickle
import platform
import tempfile
import warnings
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray

import byzopt

N, F = 25, 7
# No vector's width divides the length, and it is enough work for several threads.
UPDATES = np.random.default_rng(0).normal(size=(N, 40_003))


def trimmed_mean(rows: NDArray[np.float64], f: int) -> NDArray[np.float64]:
    return np.asarray(np.sort(rows, axis=0)[f : len(rows) - f].mean(axis=0))


def check_the_installation() -> None:
    package = importlib.metadata.distribution("byzopt")
    assert Path(str(package.locate_file("byzopt/__init__.py"))).samefile(byzopt.__file__)
    for name in ("py.typed", "_native.pyi"):
        assert importlib.resources.files(byzopt).joinpath(name).is_file(), name
    files = [file for file in package.files or [] if "licenses" in file.parts]
    licences = "".join(file.read_text("utf-8") for file in files)
    # Those of the code, the embedded digits and the embedded font.
    for words in ("The byzopt contributors", "Apache License", "Alpaydin", "Bitstream"):
        assert words in licences, words


def check_rules_against_numpy() -> None:
    for dtype, tolerance in ((np.float64, 1e-12), (np.float32, 1e-5), (np.float16, 2e-3)):
        updates = UPDATES.astype(dtype)
        rows = updates.astype(np.float64)
        distances = np.array([((rows - row) ** 2).sum(axis=1) for row in rows])
        mixed = np.array([rows[nearest].mean(axis=0) for nearest in distances.argsort()[:, :-F]])
        expected = {
            "cwmed": np.median(rows, axis=0),
            "cwtm": trimmed_mean(rows, F),
            "nnm+cwtm": trimmed_mean(mixed, F),
        }
        for rule, value in expected.items():
            found = byzopt.aggregate(updates, rule, F)
            assert found.dtype == dtype
            assert_allclose(found, value, rtol=0, atol=tolerance, err_msg=f"{rule}, {dtype}")


def check_that_threads_change_no_bit() -> None:
    values = []
    for threads in (1, 3):
        byzopt.set_threads(threads)
        values.append(byzopt.aggregate(UPDATES, "nnm+gm", F))
    assert_array_equal(*values)


def check_that_a_faulty_client_is_dropped() -> None:
    updates = [{"w": np.array([w]), "steps": 10} for w in (1.0, 2.0, 4.0, 8.0, np.nan)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", byzopt.DroppedWarning)
        details = byzopt.aggregate(updates, "cwtm", 1, details=True)
    assert (details.value, details.dropped) == ({"w": 3.75, "steps": 10}, [4])


def check_that_a_pickled_rule_goes_on() -> None:
    aggregator = byzopt.Aggregator("cclip", F)
    first = aggregator(UPDATES)
    second = pickle.loads(pickle.dumps(aggregator))(UPDATES)
    assert_array_equal(second, aggregator(UPDATES))
    assert not np.array_equal(first, second)


def check_merging_files(folder: Path) -> None:
    files = [folder / f"client-{client}.npz" for client in range(N)]
    for file, row in zip(files, UPDATES, strict=True):
        np.savez(file, w=row)
    # The second result replaces the first.
    for f in (1, F):
        byzopt.merge(files, "cwtm", f, out=folder / "merged", progress=False)
    byzopt.merge([folder / "merged"], "mean", 0, out=folder / "merged.npz", progress=False)
    with np.load(folder / "merged.npz") as merged:
        assert_allclose(merged["w"], trimmed_mean(UPDATES, F), rtol=0, atol=1e-12)


def check_training_under_attack(folder: Path) -> None:
    # Averaging diverges, and byzopt warns of it.
    warnings.filterwarnings("ignore", "diverged|the projection shortened z")
    grid = {"rule": ["mean", "nnm+cwtm"]}
    # The second sweep resumes the first.
    for rounds in (50, 100):
        runs = byzopt.sweep("digits", folder, rounds=rounds, sweep=grid, progress=False)
    accuracy = {run["rule"]: run["test_accuracy"] for run in runs}
    assert accuracy["mean"] < 30 and accuracy["nnm+cwtm"] > 80, accuracy
    starts = {file.read_bytes()[:4] for file in byzopt.plot(folder, png=True)}
    assert {b"<svg", b"%PDF", b"\x89PNG"} <= starts, starts


def main() -> None:
    check_the_installation()
    check_rules_against_numpy()
    check_that_threads_change_no_bit()
    check_that_a_faulty_client_is_dropped()
    check_that_a_pickled_rule_goes_on()
    with tempfile.TemporaryDirectory(suffix=" données") as folder:
        check_merging_files(Path(folder))
        check_training_under_attack(Path(folder, "sweep"))
    print(
        f"byzopt {byzopt.__version__} works with Python {platform.python_version()} and NumPy "
        f"{np.__version__} on {platform.system()} {platform.machine()}."
    )


if __name__ == "__main__":
    main()
