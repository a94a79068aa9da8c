"""`merge` and the command on checkpoints that transformers and PEFT save and load.

The model is a tiny one made on the spot. `BYZOPT_MODEL=sentence-transformers/all-MiniLM-L6-v2`
names a real one to download instead.
"""

import copy
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import byzopt

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
peft = pytest.importorskip("peft")

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[3] / "target"))
POISONED = (2, 6)
HONEST = [client for client in range(9) if client not in POISONED]
TOKENS = torch.randint(5, 90, (16, 12), generator=torch.manual_seed(0))


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    if name := os.environ.get("BYZOPT_MODEL"):
        from huggingface_hub import snapshot_download

        return Path(
            snapshot_download(name, allow_patterns=["*.json", "*.txt", "model.safetensors"])
        )
    sizes = {"hidden_size": 32, "intermediate_size": 64, "vocab_size": 100}
    config = transformers.BertConfig(num_hidden_layers=2, num_attention_heads=2, **sizes)
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder := tmp_path_factory.mktemp("base"))
    return folder


def load(folder):
    model, info = transformers.AutoModel.from_pretrained(folder, output_loading_info=True)
    assert not info["missing_keys"] and not info["mismatched_keys"]
    return model


def embed(model):
    with torch.no_grad():
        return model.float().eval()(input_ids=TOKENS).last_hidden_state


def with_changes(model, changes):
    model = copy.deepcopy(model)
    with torch.no_grad():
        for name, change in changes.items():
            model.get_parameter(name).add_(change)
    return model


def assert_behaves_like(merged, honest_mean, start, plain_mean):
    """The merge has most of what the honest clients learnt, and the plain mean is ruined."""
    errors = [(embed(own) - embed(honest_mean)).norm() for own in (merged, start, plain_mean)]
    print("distances to the honest mean's embeddings: merged, base, plain mean:", errors)
    assert errors[0] < 0.15 * errors[1] and errors[2] > errors[1]


def command(*arguments):
    words = [TARGET / "debug/byzopt", "aggregate", *arguments, "--json"]
    return json.loads(subprocess.run(list(map(str, words)), capture_output=True, check=True).stdout)


@pytest.fixture(scope="module")
def fine_tuned(base, tmp_path_factory):
    """Nine bf16 folders with shards of several sizes, and the honest clients' mean change."""
    root, model = tmp_path_factory.mktemp("clients"), load(base)
    torch.manual_seed(1)

    def draw(size):
        named = model.named_parameters()
        return {
            name: size * (0.02 + own.std().item()) * torch.randn_like(own) for name, own in named
        }

    shared, total = draw(0.1), draw(0)
    size = sum(own.numel() for own in model.parameters())
    for client in range(9):
        noise = draw(5 if client in POISONED else 0.02)
        changes = {name: shared[name] + noise[name] for name in shared}
        tuned = with_changes(model, changes).to(torch.bfloat16)
        tuned.save_pretrained(root / str(client), max_shard_size=3 * size // (1 + client % 4))
        total = {name: total[name] + (client in HONEST) * changes[name] / 7 for name in total}
    return [root / str(client) for client in range(9)], total


@pytest.mark.parametrize("rule", ["cwtm", "nnm+cwtm", "gm"])
def test_folders_merge_into_one_that_behaves_like_the_honest_mean(rule, base, fine_tuned, tmp_path):
    folders, honest_change = fine_tuned
    assert len({len(list(folder.glob("*.safetensors"))) for folder in folders}) > 2
    result = byzopt.merge(folders, rule, f=2, out=tmp_path / "merged", explain=True)
    assert (result.value, result.dropped) == (tmp_path / "merged", [])
    assert sorted(np.argsort(result.distances)[-2:]) == list(POISONED)
    byzopt.merge(folders, "mean", f=0, out=tmp_path / "mean")
    merged, start = load(result.value), load(base)
    assert merged.dtype == torch.bfloat16

    in_memory = byzopt.aggregate([load(own).state_dict() for own in folders], rule, 2)
    torch.testing.assert_close(merged.state_dict(), in_memory)
    assert_behaves_like(merged, with_changes(start, honest_change), start, load(tmp_path / "mean"))


@pytest.mark.filterwarnings("ignore:most clients lack")
def test_the_command_writes_the_same_and_a_base_gives_its_files(base, fine_tuned, tmp_path):
    folders, sizes = fine_tuned[0], [3, 4, 5] * 3
    ours, commands = tmp_path / "python", tmp_path / "command"
    result = byzopt.merge(folders, "nnm+cwtm", 2, out=ours, base=base, weights=sizes, explain=True)
    flags = ["--base", base, "--weights", ",".join(map(str, sizes)), "--explain", "--out", commands]
    report = command(*folders, "--rule", "nnm+cwtm", "-f", 2, *flags)
    assert (report["distances"], report["kappa"]) == (result.distances, result.kappa)
    assert sorted(np.argsort(report["distances"])[-2:]) == list(POISONED)
    assert sorted(own.name for own in ours.iterdir()) == sorted(own.name for own in base.iterdir())
    for file in ours.rglob("*.*"):
        assert file.read_bytes() == (commands / file.relative_to(ours)).read_bytes()
    assert (ours / "config.json").read_bytes() == (base / "config.json").read_bytes()
    assert load(ours).dtype == load(base).dtype


def save_adapter(model, client, shared, folder):
    """Factors from the client's own seed, of a product near `shared`. Returns those products."""
    torch.manual_seed(100 + client)
    rank = (4, 8, 8)[client % 3]
    config = peft.LoraConfig(
        r=rank, lora_alpha=8 + client, target_modules=["query", "value"], use_rslora=client == 4
    )
    adapted, changes = peft.get_peft_model(copy.deepcopy(model), config), {}
    for name, (left, right) in shared.items():
        layer = adapted.base_model.model.get_submodule(name.removesuffix(".weight"))
        a, b = layer.lora_A["default"].weight.data, layer.lora_B["default"].weight.data
        basis = torch.linalg.qr(torch.randn(rank, rank)).Q
        a[:2], b[:, :2] = right, left / layer.scaling["default"]
        b += (30 if client in POISONED else 0.05) * b[:, :2].std() * torch.randn_like(b)
        a[:], b[:] = basis @ a, b @ basis.T
        changes[name] = layer.get_delta_weight("default").detach()
    adapted.save_pretrained(folder)
    return changes


@pytest.mark.parametrize("rule", ["cwtm", "nnm+cwtm"])
def test_adapters_from_different_seeds_merge_by_their_products(rule, base, tmp_path):
    model, folders = load(base), [tmp_path / str(client) for client in range(9)]
    torch.manual_seed(2)
    width = model.config.hidden_size
    names = [n for n, _ in model.named_parameters() if n.endswith(("query.weight", "value.weight"))]
    shared = {n: (0.05 * torch.randn(width, 2), torch.randn(2, width) / width**0.5) for n in names}
    changes = [save_adapter(model, client, shared, folders[client]) for client in range(9)]
    honest = {name: sum(changes[client][name] for client in HONEST) / 7 for name in names}

    def adapted(folder):
        return peft.PeftModel.from_pretrained(copy.deepcopy(model), folder).merge_and_unload()

    flags = ["--rule", rule, "-f", 2, "--lora", "--explain", "--out", tmp_path / "merged"]
    report = command(*folders, *flags)
    print("lost energy:", report["lost_energy"])
    assert sorted(np.argsort(report["distances"])[-2:]) == list(POISONED)
    assert 0 < report["lost_energy"] < 0.02
    byzopt.merge(folders, "mean", f=0, out=tmp_path / "mean", lora=True)
    merged, plain_mean = adapted(tmp_path / "merged"), adapted(tmp_path / "mean")
    assert_behaves_like(merged, with_changes(model, honest), model, plain_mean)


def test_layers_of_different_ranks_get_a_config_that_peft_reads(base, tmp_path):
    model, folders = load(base), [tmp_path / str(client) for client in range(3)]
    patterns = {"rank_pattern": {"layer.0.attention.self.query": 2}, "alpha_pattern": {"value": 3}}
    modules = ["query", "value", "word_embeddings"]
    config = peft.LoraConfig(r=4, target_modules=modules, init_lora_weights=False, **patterns)
    adapted = peft.get_peft_model(copy.deepcopy(model), config)
    for folder in folders:
        adapted.save_pretrained(folder, save_embedding_layers=False)
    byzopt.merge(folders, "cwtm", 1, out=tmp_path / "merged", lora=True)
    merged = peft.PeftModel.from_pretrained(model, tmp_path / "merged")
    expected = adapted.merge_and_unload().state_dict()
    torch.testing.assert_close(merged.merge_and_unload().state_dict(), expected)


def test_faults_and_mistakes_raise_what_python_users_expect(fine_tuned, tmp_path):
    folders, out = fine_tuned[0], tmp_path / "merged"
    torch.save({"w": torch.ones(1)}, pickled := tmp_path / "model.pt")
    with pytest.raises(byzopt.TooManyFaultyError, match="client 2 is a pickled .*save_pretrained"):
        byzopt.merge([*folders[:2], pickled], "cwtm", 0, out=out)
    with pytest.raises(FileNotFoundError, match="typo"):
        byzopt.merge([*folders, "typo"], "cwtm", 2, out=out)
    with pytest.raises(TypeError, match="one path for each client"):
        byzopt.merge(str(folders[0]), "cwtm", 2, out=out)
    assert not out.exists()
    with pytest.warns(byzopt.DroppedWarning, match="client 9 is a pickled"):
        assert byzopt.merge([*map(str, folders), pickled], "cwtm", 3, out=str(out)).dropped == [9]


def test_progress_is_reported_and_an_exception_in_it_stops_the_merge(fine_tuned, tmp_path):
    seen = []

    def interrupt(number, share):
        seen.append((number, share))
        if number > 1:
            raise KeyboardInterrupt

    # Enough passes that the first look finds it running.
    rules = {f"*{digit}*": f"cclip(steps={10000 - digit})" for digit in range(2)}
    with pytest.raises(KeyboardInterrupt):
        byzopt.merge(
            fine_tuned[0], "cwtm", 2, out=tmp_path / "merged", entries=rules, progress=interrupt
        )
    assert all(0 <= share <= 1 for _, share in seen) and not list(tmp_path.iterdir())
