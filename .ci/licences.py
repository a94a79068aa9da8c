"""Collects the licences of the crates that are compiled into the Python module, on any platform.

    licences.py FILE

A wheel holds their code, and one of them holds a font, so it must carry their notices.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOTICE = re.compile(r"(licen[sc]e|copying|copyright|notice)(?!.*\.rs$)", re.IGNORECASE)
RULE = "=" * 100


def cargo(arguments: str) -> str:
    command = ["cargo", *arguments.split(), "--locked", "--quiet"]
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def notices(crate: Path) -> set[str]:
    files = (file for file in crate.rglob("*") if NOTICE.match(file.name) and file.is_file())
    return {file.read_text("utf-8").strip() for file in files}


def main() -> None:
    tree = cargo("tree --package byzopt-py --target all --edges normal,no-proc-macro --prefix none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    listing: list[str] = []
    crates_by_notice = defaultdict(list)
    for package in json.loads(cargo("metadata --format-version 1"))["packages"]:
        name = f"{package['name']} v{package['version']}"
        if name in linked and package["source"]:
            # Some crates come without a file of their licence, and have only this line.
            listing.append(", ".join([f"{name}: {package['license']}", *package["authors"]]))
            for notice in sorted(notices(Path(package["manifest_path"]).parent)):
                crates_by_notice[notice].append(name)
    parts = ["byzopt's native module is built from these crates. Their notices follow.\n", *listing]
    for notice, crates in crates_by_notice.items():
        parts += ["", RULE, *crates, RULE, "", notice]
    Path(sys.argv[1]).write_text("\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
