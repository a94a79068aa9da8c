"""Checks that a source distribution holds all that its build needs, and nothing that was built.

    sdist_contents.py ARCHIVE

It compiles nothing. When cargo builds the Python module it lists the files that it has read, embedded
ones included, so `cargo build --workspace` must have run.
"""

import os
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
UNWANTED = re.compile(r"(^|/)(fixtures|target|__pycache__)/|\.(so|pyd|dylib|pyc|vo)$")
MOST_BYTES = 2_000_000


def needed() -> set[str]:
    _, *read = shlex.split((TARGET / "debug/libbyzopt_native.d").read_text("utf-8"))
    python = subprocess.check_output(["git", "ls-files", "crates/py/python"], cwd=ROOT, text=True)
    compiled = (os.path.relpath(Path(file).resolve(), ROOT) for file in read)
    return {*compiled, *python.splitlines(), ".ci/smoke.py", "LICENSE-THIRD-PARTY"}


def main() -> None:
    archive = Path(sys.argv[1])
    with tarfile.open(archive) as tar:
        held = {member.name.split("/", 1)[1] for member in tar if member.isfile()}
    faults = [f"it lacks {file}" for file in sorted(needed() - held)]
    faults += [f"it should not hold {file}" for file in sorted(held) if UNWANTED.search(file)]
    if (size := archive.stat().st_size) > MOST_BYTES:
        faults.append(f"it has {size} bytes, which is more than {MOST_BYTES}")
    if faults:
        sys.exit("\n".join(f"{archive.name}: {fault}" for fault in faults))

    # maturin cuts the workspace and its lock file down to the module's crates. They must still agree.
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "xzf", archive, "--strip-components=1", "-C", folder], check=True)
        resolve = ["cargo", "metadata", "--locked", "--format-version", "1"]
        subprocess.run(resolve, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    print(f"{archive.name} is complete: {len(held)} files in {size} bytes.")


if __name__ == "__main__":
    main()
