"""Find a checkpoint's files and tell facts about them, without importing torch."""

import hashlib
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from longform.errors import InputError

NEEDS_EXTRA = (
    "hf: models need torch and transformers. Run: pip install torch transformers accelerate peft "
    "(or, in a clone, pip install '.[hf]')"
)

# In the order in which transformers looks for them. Optimiser state and other formats are no part of a model.
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
SMALL_FILES = ["*.json", "*.jinja", "*.model", "*.txt", "*.tiktoken"]
WINDOW_KEYS = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "n_ctx")

# Changing any of these changes fingerprints, and stored runs would then refuse to resume.
READ_WHOLE_BELOW = 2**29
BLOCK_BYTES = 4096
BLOCKS = 16_384


def locate(name: str, *, weights: bool = True, needs_template: bool = True) -> Path:
    """The checkpoint's folder. A hub repository is downloaded, or taken from the cache when offline."""
    folder = Path(name).expanduser()
    local = bool(name) and folder.is_dir()
    if not local:
        folder = _download(name, SMALL_FILES)
    if not (is_adapter(folder) or (folder / "config.json").is_file()):
        raise InputError(f"hf:{name} has no config.json. Name a checkpoint in the transformers format.")
    if weights and not local:
        if needs_template:
            require_chat_template(name, tokenizer_folder(folder))
        for single in _weight_names(folder):
            _download(name, [single, *_shards(folder, single)], revision=folder.name)
            if (folder / single).is_file() or _shards(folder, single):
                break
    return folder.resolve()


def is_adapter(folder: Path) -> bool:
    """Whether the folder holds a PEFT adapter, such as LoRA's, and no whole model."""
    whole = any(any(folder.glob(f"{single}*")) for single in WEIGHT_FILES)
    return (folder / "adapter_config.json").is_file() and not whole


def base_folder(folder: Path, *, weights: bool = True) -> Path:
    """The folder of the whole model: an adapter's base, and otherwise this one."""
    if not is_adapter(folder):
        return folder
    name = str(_json(folder / "adapter_config.json").get("base_model_name_or_path") or "")
    try:
        base = locate(name, weights=weights, needs_template=not _has_chat_template(folder))
    except InputError as error:
        raise InputError(f"The base model of the adapter {folder} cannot be used. {error}") from error
    if is_adapter(base):
        raise InputError(f"The base of the adapter {folder} is an adapter too. Merge that one first.")
    return base


def tokenizer_folder(folder: Path) -> Path:
    """An adapter's own tokenizer and chat template, if it was saved with them, come before its base's."""
    return folder if _has_chat_template(folder) else base_folder(folder, weights=False)


def _has_chat_template(folder: Path) -> bool:
    settings = folder / "tokenizer_config.json"
    return any(folder.glob("chat_template.*")) or bool(
        settings.is_file() and _json(settings).get("chat_template")
    )


def _weight_names(folder: Path) -> tuple[str, ...]:
    return ("adapter_model.safetensors", "adapter_model.bin") if is_adapter(folder) else WEIGHT_FILES


def require_chat_template(name: str, folder: Path) -> None:
    """Refuse a base model, before its weights are downloaded or loaded."""
    if _has_chat_template(folder):
        return
    raise InputError(
        f"hf:{name} has no chat template. Use its instruct version, or put a chat_template.jinja beside it."
    )


def fingerprint(name: str) -> str:
    """Identify the weights by content, downloading them if need be.

    Above 512 MiB it reads evenly spaced blocks of every tensor, so it sees training of any one layer,
    but can miss an edit to a few rows.
    """
    digest = hashlib.sha256()
    folder = locate(name)
    if is_adapter(folder):
        settings = _json(folder / "adapter_config.json")
        scaling = [settings.get(key) for key in ("lora_alpha", "alpha_pattern", "use_rslora")]
        digest.update(json.dumps([fingerprint(str(base_folder(folder))), scaling], sort_keys=True).encode())
    files = _weight_files(folder)
    try:
        for piece in _contents(files):
            digest.update(piece)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read the weights of hf:{name} ({error}). Save or fetch them again."
        ) from error
    return digest.hexdigest()[:16]


def context_window(name: str) -> int | None:
    """The window that the checkpoint's configuration states, if it can be had. Downloads no weights."""
    try:
        config = _json(base_folder(locate(name, weights=False), weights=False) / "config.json")
    except InputError:
        return None
    config = config.get("text_config") or config
    window = next((config[key] for key in WINDOW_KEYS if isinstance(config.get(key), int)), 0)
    # Qwen's long-context recipe adds YaRN scaling and leaves the stated window as it was.
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if rope.get("rope_type", rope.get("type")) == "yarn":
        original = rope.get("original_max_position_embeddings") or window
        window = max(window, int(original * (rope.get("factor") or 1)))
    return window if window > 0 else None


def weight_bytes(name: str) -> int | None:
    """The size of the weight files, if it can be had. Downloads no weights."""
    try:
        folder = locate(name, weights=False)
        if is_adapter(folder):
            name = str(_json(folder / "adapter_config.json").get("base_model_name_or_path"))
            folder = base_folder(folder, weights=False)
    except InputError:
        return None
    try:
        return sum(file.stat().st_size for file in _weight_files(folder))
    except InputError:
        return None if Path(name).expanduser().is_dir() else _size_on_hub(name, folder)


def _size_on_hub(name: str, folder: Path) -> int | None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    for single in WEIGHT_FILES:
        try:
            files = _shards(folder, single) or [single]
            return sum(get_hf_file_metadata(hf_hub_url(name, file)).size or 0 for file in files) or None
        except Exception:  # The hub client passes on the errors of whichever HTTP library it uses.
            continue
    return None


def _download(name: str, patterns: list[str], revision: str | None = None) -> Path:
    try:
        from huggingface_hub import errors, snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars
    except ImportError as error:
        raise InputError(NEEDS_EXTRA) from error

    options: dict[str, Any] = {"allow_patterns": patterns, "ignore_patterns": "*/*", "revision": revision}
    try:
        if revision is None:  # Only weights take long enough to deserve a progress bar.
            with disable_progress_bars():
                return Path(str(snapshot_download(name, **options)))
        try:
            cached = Path(str(snapshot_download(name, local_files_only=True, **options)))
            _weight_files(cached)
            return cached
        except (OSError, InputError):
            return Path(str(snapshot_download(name, **options)))
    except errors.HFValidationError as error:
        raise InputError(f"hf:{name} is neither a folder nor a repository name. Check the path.") from error
    except errors.GatedRepoError as error:
        raise InputError(f"hf:{name} is gated. Accept its terms on the hub and set HF_TOKEN.") from error
    except Exception as error:  # As above: no common base class.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"hf:{name} is not a folder and could not be fetched from the Hugging Face hub ({cause}). "
            "Check the name and the connection, and set HF_TOKEN if it is private."
        ) from error


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read {path} ({error}). Save or fetch the checkpoint again.") from error


def _shards(folder: Path, single: str) -> list[str]:
    index = folder / f"{single}.index.json"
    return sorted(set(_json(index).get("weight_map", {}).values())) if index.is_file() else []


def _weight_files(folder: Path) -> list[Path]:
    for single in _weight_names(folder):
        if (folder / single).is_file():
            return [folder / single]
        if shards := _shards(folder, single):
            if missing := [shard for shard in shards if not (folder / shard).is_file()]:
                raise InputError(f"{folder} lacks {missing[0]}. Wait until it is saved, or fetch it again.")
            return [folder / shard for shard in shards]
    raise InputError(
        f"{folder} has no {' or '.join(_weight_names(folder))}. Name a checkpoint in the transformers format."
    )


class _Span(NamedTuple):
    label: str
    file: Path
    start: int
    size: int


def _contents(files: list[Path]) -> Iterator[bytes]:
    """The bytes to hash, by tensor name, so that the same weights in other shards read the same."""
    spans = sorted(span for file in files for span in _spans(file))
    whole = sum(span.size for span in spans) < READ_WHOLE_BELOW
    blocks = max(3, BLOCKS // max(1, len(spans)))
    for label, file, start, size in spans:
        yield label.encode()
        with file.open("rb", buffering=0) as stream:
            if whole or size <= blocks * BLOCK_BYTES:
                reads = [(offset, min(2**20, size - offset)) for offset in range(0, size, 2**20)]
            else:
                reads = [((size - BLOCK_BYTES) * i // (blocks - 1), BLOCK_BYTES) for i in range(blocks)]
            for offset, length in reads:
                stream.seek(start + offset)
                yield stream.read(length)


def _spans(file: Path) -> Iterator[_Span]:
    size = file.stat().st_size
    if file.suffix == ".safetensors":
        with file.open("rb") as stream:
            length = int.from_bytes(stream.read(8), "little")
            if length > min(size, 10**8):
                raise ValueError(f"{file.name} is not a safetensors file")
            header = json.loads(stream.read(length))
        header.pop("__metadata__", None)
        for key, tensor in header.items():
            begin, end = tensor["data_offsets"]
            if 8 + length + end > size:
                raise ValueError(f"{file.name} is cut short")
            yield _Span(f"{key} {tensor['dtype']} {tensor['shape']}", file, 8 + length + begin, end - begin)
        return
    # A torch.save archive lists a checksum of every tensor; the older format can only be sampled.
    checksums = []
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            checksums = [entry.CRC for entry in archive.infolist()]
    yield _Span(f"{file.name} {checksums}", file, 0, size)
