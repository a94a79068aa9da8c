"""Checks the manual's links and its index, and runs its Rust, shell and TOML snippets.

pytest runs the Python ones, and those that deploy Flower. Experiments are cut to two rounds on the
embedded digits.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INDEX = ROOT / "docs/README.md"
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
DEPLOYMENT = ROOT / "docs/tasks/flower-deployment.md"
PAGES = [ROOT / "README.md", *(page for page in MANUAL if page != DEPLOYMENT)]
LANGUAGES = ["rust", "sh", "console", "toml"]
BINARIES = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "debug"

# These install, download or run the project's checks. The other steps of .ci/run cover them.
NOT_RUN = re.compile(
    r"(?m)^(\w+=\S+ )*(cargo|pip|pytest|make|\.ci/|python benches|byzopt data get).*"
)
SHRINK = """
byzopt() {
  case $1 in
    run) command byzopt run "$2" --set data=digits "${@:3}" --set rounds=2 ;;
    sweep) command byzopt "$@" --set data=digits --set rounds=2 --set 'sweep.seed=[0]' ;;
    falsify) command byzopt "$@" || [ $? = 1 ] ;;
    *) command byzopt "$@" ;;
  esac
}
"""


def prose(page: Path) -> str:
    """The page without its code blocks."""
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each relative link."""
    found = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def link_faults() -> list[str]:
    faults = [
        f"{page}: the link to {target}#{anchor} leads nowhere"
        for page in [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    listed = {INDEX, *(target for target, _ in links(INDEX))}
    return faults + [f"{INDEX} does not list {page}" for page in MANUAL if page not in listed]


def blocks(page: Path, language: str) -> list[str]:
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_rust() -> None:
    """Builds all blocks as the modules of one example, which sees every crate."""
    modules, calls = [], []
    for page in PAGES:
        for index, block in enumerate(blocks(page, "rust")):
            name = re.sub(r"\W", "_", f"{page.relative_to(ROOT)}_{index}".lower())
            if "fn main(" not in block:
                block = f"fn main() -> Result<(), Box<dyn std::error::Error>> {{\n{block}Ok(())\n}}"
            modules.append(f"mod {name} {{\n{block}\npub fn run() {{ main().unwrap() }}\n}}")
            calls.append(f"{name}::run();")
    example = ROOT / "crates/cli/examples/manual.rs"
    example.parent.mkdir(exist_ok=True)
    head = "#![allow(missing_docs, unused_variables)]"
    example.write_text("\n".join([head, *modules, "fn main() {", *calls, "}"]), encoding="utf-8")
    try:
        build = ["cargo", "build", "--locked", "--workspace", "--example", "manual"]
        subprocess.run(build, cwd=ROOT, check=True)
    finally:
        example.unlink()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([BINARIES / "examples/manual"], cwd=folder, check=True)


def shell(script: str, folder: Path) -> str:
    """Runs a script, and returns all that it printed."""
    done = subprocess.run(
        ["bash", "-e", "-c", SHRINK + script],
        cwd=folder,
        env={**os.environ, "PATH": f"{BINARIES}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{script}\nended with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def replay(transcript: str, folder: Path) -> None:
    """`cat` shows a file that the commands after it read. Those must print what is shown."""
    for step in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        command, shown = step.split("\n", 1)
        if command.startswith("cat "):
            (folder / command.removeprefix("cat ")).write_text(shown, encoding="utf-8")
        elif (printed := shell(command, folder)) != shown:
            sys.exit(f"{command}\nprinted\n{printed}\nbut the manual shows\n{shown}")


def write_readers_files(folder: Path) -> None:
    """The files that the manual supposes its reader to have."""
    (folder / "docs").symlink_to(ROOT / "docs")
    draw = random.Random(0)
    rows = [f"{draw.gauss(k % 2, 1)},{draw.random()},{k % 2}\n" for k in range(2000)]
    (folder / "table.csv").write_text("length,mass,label\n" + "".join(rows))
    shell("byzopt falsify --rule cwtm -n 25 -f 7 --tries 10 --witness updates.npy", folder)


def run_commands(page: Path, folder: Path) -> None:
    write_readers_files(folder)
    for script in blocks(page, "sh"):
        shell(NOT_RUN.sub("", script), folder)
    for transcript in blocks(page, "console"):
        replay(transcript, folder)
    for index, config in enumerate(blocks(page, "toml")):
        (folder / "config.toml").write_text(config, encoding="utf-8")
        job = "sweep" if "[sweep]" in config else "run"
        shell(f"byzopt {job} config.toml --out out/config-{index}", folder)


def main() -> None:
    if faults := link_faults():
        sys.exit("\n".join(faults))
    counts = {name: sum(len(blocks(page, name)) for page in PAGES) for name in LANGUAGES}
    if DEPLOYMENT not in MANUAL or 0 in counts.values():
        sys.exit(f"Pages are missing: {len(MANUAL)} were found, with the snippets {counts}.")
    for page in PAGES:
        with tempfile.TemporaryDirectory() as folder:
            run_commands(page, Path(folder))
    run_rust()
    print(f"The snippets of {len(PAGES)} pages ran: {counts}.")


if __name__ == "__main__":
    main()
