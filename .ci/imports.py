"""Fails if an import cycle joins two folders, or more than three files.

A file imports the module that one of its paths names, so `use super::Name` imports the parent.
Declaring a module with `mod` is no import, and neither is anything in a comment or a unit test.
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1]
MOST_FILES = 3

Module = tuple[str, ...]
Graph = dict[Module, set[Module]]

COMMENT_OR_TEXT = re.compile(r"""//.*|r(#*)"(?s:.*?)"\1|"(?:\\(?s:.)|[^"\\])*"|'(?:\\.|[^'\\])'""")
UNIT_TESTS = re.compile(r"(?ms)^#\[cfg\(test\)\]\n(?:pub\S* )?mod \w+ \{$.*?^\}$")
TEST_FILE = re.compile(r"#\[cfg\(test\)\]\n(?:pub\S* )?mod (\w+);")
INNERMOST_GROUP = re.compile(r"([\w:]*::)\{([^{}]*)\}")


def rust_paths(code: str) -> Iterator[list[str]]:
    def spread(group: re.Match[str]) -> str:
        return ",".join(group[1] + item.strip() for item in group[2].split(",") if item.strip())

    while INNERMOST_GROUP.search(code):
        code = INNERMOST_GROUP.sub(spread, code)
    return (path.split("::") for path in re.findall(r"\w+(?:::\w+)+|\w+(?=::\*)", code))


def rust_graph(source: Path) -> Graph:
    codes: dict[Module, str] = {}
    for file in source.rglob("*.rs"):
        parts = file.relative_to(source).with_suffix("").parts
        module = parts[:-1] if parts[-1] == "mod" or parts in [("lib",), ("main",)] else parts
        codes[module] = UNIT_TESTS.sub("", COMMENT_OR_TEXT.sub("", file.read_text("utf-8")))
    tests = [(*module, name) for module, code in codes.items() for name in TEST_FILE.findall(code)]
    graph: Graph = {m: set() for m in codes if not any(m[: len(test)] == test for test in tests)}
    for module, imports in graph.items():
        for path in rust_paths(codes[module]):
            target = module
            for name in path:
                moves = {"crate": (), "super": target[:-1], "self": target}
                if (step := moves.get(name, (*target, name))) not in graph:
                    break
                target = step
            imports.add(target)
    return graph


def python_graph(package: Path) -> Graph:
    files = {
        file.relative_to(package).with_suffix("").parts: file for file in package.rglob("*.py")
    }
    modules = {parts: parts[:-1] if parts[-1] == "__init__" else parts for parts in files}
    graph: Graph = {module: set() for module in modules.values()}
    for parts, file in files.items():
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if not isinstance(node, ast.ImportFrom):
                continue
            names = tuple(node.module.split(".")) if node.module else ()
            if node.level == 0 and names[:1] != (package.name,):
                continue
            base = parts[: -node.level] + names if node.level else names[1:]
            for alias in node.names:
                inner = (*base, alias.name)
                is_module = inner in graph or package.joinpath(*inner).with_suffix(".pyi").exists()
                imports = {inner if is_module else base} & graph.keys()
                graph[modules[parts]] |= imports
    return graph


def cycles(graph: Graph) -> set[frozenset[Module]]:
    """The largest sets of modules in which each reaches every other."""
    reach = {module: set(imports) for module, imports in graph.items()}
    for via in graph:
        for reached in reach.values():
            if via in reached:
                reached |= reach[via]
    found = {frozenset(other for other in reach[m] if m in reach[other]) for m in graph}
    return {cycle for cycle in found if len(cycle) > 1}


def faults(graph: Graph) -> Iterator[str]:
    """Looks into each folder, where a folder inside it counts as one module."""
    folders = {module[:-1] for module in graph if module}
    for folder in sorted(folders):
        depth = len(folder)
        inside = {module: module[: depth + 1] for module in graph if module[:depth] == folder}
        members: Graph = {member: set() for member in inside.values()}
        for module, member in inside.items():
            members[member] |= {inside[other] for other in graph[module] if other in inside}
        for cycle in cycles(members):
            if len(cycle) > MOST_FILES or cycle & (folders - {folder}):
                yield ", ".join(sorted("::".join(member) or "the root" for member in cycle))


def main() -> None:
    sources = [ROOT / "src", ROOT / "proofs-check/src", *sorted(ROOT.glob("crates/*/src"))]
    graphs = {source: rust_graph(source) for source in sources}
    package = ROOT / "crates/py/python/byzopt"
    graphs[package] = python_graph(package)
    found = [f"{at.relative_to(ROOT)}: {cycle}" for at in graphs for cycle in faults(graphs[at])]
    if found:
        sys.exit("\n".join(["These import each other:", *found]))
    print(f"The imports of {sum(map(len, graphs.values()))} files run one way.")


if __name__ == "__main__":
    main()
