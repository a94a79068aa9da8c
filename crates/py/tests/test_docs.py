"""The manual's examples run as they are, and so do the names in its tables."""

import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

import byzopt

ROOT = Path(__file__).parents[3]
PAGES = sorted(page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md"))


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page):
    """Each with empty lines in front, so that a traceback counts the page's lines."""
    text = read(page)
    blocks = re.finditer(r"^ *```python\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE)
    return ["\n" * text.count("\n", 0, one.start(1)) + textwrap.dedent(one[1]) for one in blocks]


def run(page, index):
    example, names = examples(page)[index], {"__name__": "__main__"}
    for library, word in (("torch", "torch"), ("flwr", "flower"), ("transformers", "GPT2")):
        if word in example:
            pytest.importorskip(library)
    exec(compile(example, ROOT / page, "exec"), names)  # noqa: S102
    return names


EXAMPLES = [(page, index) for page in PAGES for index in range(len(examples(page)))]


def test_the_examples_of_each_folder_are_found():
    assert {page.split("/")[1] for page, _ in EXAMPLES} >= {"start", "tasks", "reference"}


def test_the_readme_trains_under_attack_as_it_says(monkeypatch, capsys):
    assert len(examples("README.md")) == 1
    monkeypatch.chdir(ROOT)
    run("README.md", 0)
    percent = dict(re.findall(r"(\S+): (\d+)%", capsys.readouterr().out))
    below, above = re.search(r"below (\d+)% .* above (\d+)%", read("README.md")).groups()
    assert int(percent["mean"]) < int(below) < int(above) < int(percent["nnm+cwtm"])


@pytest.mark.filterwarnings("ignore::byzopt.DroppedWarning")
@pytest.mark.parametrize(("page", "index"), EXAMPLES)
def test_an_example_runs(page, index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(page, index)


def test_the_apps_of_the_pages_on_flower_train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    robust, legacy, bilevel = (run("docs/tasks/flower-apps.md", index) for index in range(3))
    from flwr.app import Message
    from local_grid import LocalGrid
    from regression import Client, error, run_legacy, start

    echoes = LocalGrid([lambda message, context: Message(message.content, reply_to=message)] * 5)
    robust["app"](echoes, None)
    arrays, _ = run_legacy(legacy["server_fn"](None).strategy, map(Client, range(5)), 3)
    assert error(arrays) < error(start())
    bilevel["server"](LocalGrid([bilevel["client"]] * 5), None)
    run("docs/tasks/flower-operating.md", 0)["app"](echoes, None)
    assert (tmp_path / "server.zip").exists()


def test_the_page_on_switching_names_every_rule_and_attack_rightly():
    honest = np.random.default_rng(0).normal(size=(7, 5))
    page = read("docs/start/from-byzfl-or-flower.md")
    for name in byzopt.rules() + byzopt.attacks():
        assert all(re.search(f"`{part}[`(+]", page) for part in name.split("+")), name
    for section in page.split("\n## ")[2:]:
        names = re.findall(r"^\| `[^|]*\| `([^`]+)`", section, re.MULTILINE)
        assert len(names) > 5
        for name in set(names) - {"label-flip"}:
            if section.startswith("ByzFL's attacks"):
                assert len(byzopt.attack(honest, name, 1, rule="cwtm")) == 1
            else:
                rule = re.sub(r"=[sk]\b", "=2", name) + "cwtm" * name.endswith("+")
                assert np.isfinite(byzopt.aggregate(honest, rule, 1)).all()
