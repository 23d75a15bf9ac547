"""What can be known of a checkpoint without torch."""

import json
import random
import shutil
import subprocess
import sys
import zipfile

import pytest

from longform.errors import InputError
from longform.providers import hf_weights
from longform.providers.hf import HfProvider
from longform.providers.hf_weights import context_window, fingerprint, require_chat_template, weight_bytes

LAYERS = {f"layer{i}": random.Random(i).randbytes(50_000) for i in range(6)}


def save(folder, *shards, **config):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    index = {}
    for number, tensors in enumerate(shards):
        file = f"model-{number}.safetensors" if len(shards) > 1 else "model.safetensors"
        header, start = {}, 0
        for name, data in tensors.items():
            header[name] = {"dtype": "U8", "shape": [len(data)], "data_offsets": [start, start + len(data)]}
            start += len(data)
            index[name] = file
        head = json.dumps(header).encode()
        (folder / file).write_bytes(len(head).to_bytes(8, "little") + head + b"".join(tensors.values()))
    if len(shards) > 1:
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": index}))
    return str(folder)


@pytest.fixture(params=["read whole", "sampled"])
def either_size(request, monkeypatch):
    if request.param == "sampled":
        monkeypatch.setattr(hf_weights, "READ_WHOLE_BELOW", 0)
        monkeypatch.setattr(hf_weights, "BLOCKS", 1)


@pytest.mark.parametrize("layer", LAYERS)
def test_retraining_any_one_layer_changes_the_fingerprint(tmp_path, either_size, layer):
    before = fingerprint(save(tmp_path, LAYERS))
    assert fingerprint(save(tmp_path, LAYERS | {layer: bytes(50_000)})) != before


def test_copies_and_other_shardings_keep_the_fingerprint(tmp_path, either_size):
    original = save(tmp_path / "a", LAYERS)
    copy = shutil.copytree(original, tmp_path / "b")
    (copy / "optimizer.bin").write_bytes(b"no part of the model")
    items = list(LAYERS.items())
    resharded = save(tmp_path / "c", dict(items[4:]), dict(items[:4]))
    assert fingerprint(original) == fingerprint(str(copy)) == fingerprint(resharded)


def test_one_changed_byte_of_a_torch_archive_changes_the_fingerprint(tmp_path, either_size):
    def saved(data):
        with zipfile.ZipFile(tmp_path / "pytorch_model.bin", "w") as archive:
            archive.writestr(zipfile.ZipInfo("model/data/0"), data)
        return fingerprint(save(tmp_path))

    assert saved(bytes(90_000)) == saved(bytes(90_000)) != saved(bytes(20_000) + b"x" + bytes(69_999))


def test_fingerprints_stay_the_same_between_releases(tmp_path):
    assert fingerprint(save(tmp_path, LAYERS)) == "169f62b593f147fc"


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda _: b"version https://git-lfs", lambda _: b""]
)
def test_damaged_weights_are_named(tmp_path, damage):
    save(tmp_path, LAYERS)
    file = tmp_path / "model.safetensors"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match="Cannot read the weights"):
        fingerprint(str(tmp_path))


def test_a_missing_shard_is_named(tmp_path):
    save(tmp_path, {"a": b"1"}, {"b": b"2"})
    (tmp_path / "model-1.safetensors").unlink()
    with pytest.raises(InputError, match=r"lacks model-1\.safetensors"):
        fingerprint(str(tmp_path))
    assert weight_bytes(str(tmp_path)) is None


def test_an_adapter_without_its_base_is_explained(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "adapter_config.json").write_text(
        json.dumps({"base_model_name_or_path": str(tmp_path / "base")})
    )
    with pytest.raises(InputError, match=r"base model of the adapter .* has no config\.json"):
        fingerprint(str(tmp_path))


@pytest.mark.parametrize(
    ("config", "window"),
    [
        ({"max_position_embeddings": 8192}, 8192),
        ({"n_positions": 1024}, 1024),
        ({"text_config": {"max_position_embeddings": 4096}}, 4096),
        ({"max_position_embeddings": 100, "rope_scaling": {"type": "yarn", "factor": 4.0}}, 400),
        ({"max_position_embeddings": 100, "rope_scaling": {"rope_type": "llama3", "factor": 8}}, 100),
        ({}, None),
    ],
)
def test_context_window(tmp_path, config, window):
    assert context_window(save(tmp_path, **config)) == window


def test_weight_bytes_counts_only_the_model(tmp_path):
    save(tmp_path, LAYERS)
    (tmp_path / "optimizer.bin").write_bytes(bytes(100_000))
    assert 300_000 < weight_bytes(str(tmp_path)) < 301_000


def test_a_chat_template_is_required(tmp_path):
    with pytest.raises(InputError, match="no chat template"):
        require_chat_template(save(tmp_path, LAYERS), tmp_path)
    (tmp_path / "chat_template.jinja").write_text("{{ messages }}")
    require_chat_template(str(tmp_path), tmp_path)


def test_without_the_extra_the_error_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install .*\[hf\]"):
        HfProvider(str(tmp_path))


def test_torch_is_not_imported(tmp_path):
    code = (
        "import sys, longform.providers.hf as hf; hf.fingerprint(sys.argv[1]);"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, save(tmp_path, LAYERS)]).strip() == b"set()"
