"""Checks that programs written against a release keep working.

    release.py             checks; it needs the command, the Python module and `cargo doc` built
    release.py --record    adds today's public names to released.txt, for a new release

The tests resume what each release stored. Here we check that those fixtures are as it wrote them.
"""

import importlib
import inspect
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

RELEASES = ["f81e453"]

ROOT = Path(__file__).resolve().parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
RECORD = ROOT / ".ci/released.txt"
# The other crates serve only the command and Python.
PUBLIC_CRATES = ["byzopt", "byzopt_fed", "byzopt_tasks", "byzopt_proofs", "byzopt_lab"]
PYTHON_MODULES = ["byzopt", "byzopt.torch", "byzopt.flower"]
# rustdoc lists these for every type, but no program can name them.
UNSTABLE_TRAITS = {"Freeze", "UnsafeUnpin", "StructuralPartialEq"}

# Each public item, with its methods, fields, traits, arguments or flags.
Names = dict[str, set[str]]


def output(*command: str | Path) -> bytes:
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout


def rust_names() -> Iterator[tuple[str, set[str]]]:
    for crate in PUBLIC_CRATES:
        index = TARGET / "doc" / crate / "all.html"
        for link, path in re.findall(
            r'<li><a href="([^"#]+)">([\w:]+)</a>', index.read_text("utf-8")
        ):
            page = (index.parent / link).read_text("utf-8").split('id="blanket-implementations"')[0]
            own = re.split(r'id="(?:trait-implementations|deref-methods|implementors)', page)[0]
            kinds = "method|tymethod|variant|structfield|associatedconstant|associatedtype"
            members = re.findall(rf'id="(?:{kinds})\.(\w+)(?:\.field(\.\w+))?"', own)
            traits = set(re.findall(r'id="impl-(\w+)[^"]*-for-', page)) - UNSTABLE_TRAITS
            yield f"rust {crate}::{path}", {*map("".join, members), *(f"+{t}" for t in traits)}


def python_names() -> Iterator[tuple[str, set[str]]]:
    def arguments(function: object) -> set[str]:
        """One that can be given by position is listed with that position too."""
        given = (
            inspect.signature(function).parameters.values() if inspect.isfunction(function) else []
        )
        placed = {
            f"{at}:{p.name}" for at, p in enumerate(given) if p.kind is p.POSITIONAL_OR_KEYWORD
        }
        return {p.name for p in given if p.kind is p.KEYWORD_ONLY} | placed

    for module in map(importlib.import_module, PYTHON_MODULES):
        for name in module.__all__:
            item, path = getattr(module, name), f"python {module.__name__}.{name}"
            yield path, arguments(item)
            ours = [c for c in getattr(item, "__mro__", []) if c.__module__.startswith("byzopt")]
            for member in {m for c in ours for m in [*vars(c), *inspect.get_annotations(c)]}:
                if not member.startswith("_") or member in ("__init__", "__call__"):
                    yield f"{path}.{member}", arguments(getattr(item, member, None))


def command_names(*words: str) -> Iterator[tuple[str, set[str]]]:
    page = output(TARGET / "debug/byzopt", *words, "-h").decode()
    flags = re.findall(r"(?m)^ {2,6}(?:(-\w)\b,? ?)?(--[\w-]+)?", page)
    yield " ".join(["command byzopt", *words]), {flag for pair in flags for flag in pair if flag}
    listing = page.partition("Commands:\n")[2].partition("\n\n")[0]
    for word in re.findall(r"(?m)^  (?!help)([\w-]+)", listing):
        yield from command_names(*words, word)


def recorded() -> Names:
    lines = (line.partition(" =") for line in RECORD.read_text("utf-8").splitlines())
    return {item: set(members.split()) for item, _, members in lines}


def check_names(today: Names) -> None:
    lost = [
        f"{item}: {' '.join(sorted(members - today[item])) if item in today else 'all of it'}"
        for item, members in recorded().items()
        if item not in today or members - today[item]
    ]
    if lost:
        sys.exit("\n".join(["These were released, and are gone:", *lost]))


def record(today: Names) -> None:
    lines = [" ".join([item, "=", *sorted(today[item])]) + "\n" for item in sorted(today)]
    RECORD.write_text("".join(lines), "utf-8")


def check_fixtures(release: str) -> None:
    changed = output("git", "diff", "--name-only", "--diff-filter=a", release, "--", "*/fixtures/*")
    if changed:
        sys.exit(f"{release} stored these, so they must not change:\n{changed.decode()}")


def compile_tests(release: str, workspace: Path) -> None:
    """Compiles the release's tests, examples and benchmarks in a copy of today's workspace."""
    for name in output("git", "ls-files").decode().splitlines():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, workspace / name, follow_symlinks=False)
    targets = []
    listed = output("git", "ls-tree", "-r", "--name-only", release).decode()
    for crate, kind, file in re.findall(r"(?m)^(.*?)\b(tests|examples|benches)/(.+\.rs)$", listed):
        # A new folder at the same depth keeps the paths between files, and new names keep cargo
        # from taking these targets for today's.
        folder = f"{release}_{kind}"
        copy = workspace / crate / folder / file
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(output("git", "show", f"{release}:{crate}{kind}/{file}"))
        if root := re.fullmatch(r"(\w+)(?:/main)?\.rs", file):
            targets.append(f"--test={folder}_{root[1]}")
            with (workspace / crate / "Cargo.toml").open("a") as manifest:
                manifest.write(f'[[test]]\nname = "{folder}_{root[1]}"\npath = "{folder}/{file}"\n')
    check = ["cargo", "check", "--locked", "--workspace", "--target-dir", str(TARGET), *targets]
    subprocess.run(check, cwd=workspace, check=True)
    print(f"The {len(targets)} test, example and benchmark targets of {release} compile unchanged.")


def main() -> None:
    today = dict([*rust_names(), *python_names(), *command_names()])
    check_names(today)
    if sys.argv[1:] == ["--record"]:
        return record(today)
    print(f"All {len(recorded())} released items are there.")
    for release in RELEASES:
        check_fixtures(release)
        with tempfile.TemporaryDirectory() as workspace:
            compile_tests(release, Path(workspace))


if __name__ == "__main__":
    main()
