"""Where the bundled rubrics, prompts and pipelines are."""

import copy
import functools
import tomllib
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

RUBRICS = _ROOT / "rubrics"
PROMPTS = _ROOT / "prompts"
PIPELINES = _ROOT / "pipelines"
"""Those in Python. The ones in TOML are among the prompts."""


def bundled_functions() -> dict[str, Path]:
    """The file of each pipeline in Python, by its name."""
    return {path.stem.replace("_", "-"): path for path in sorted(PIPELINES.glob("*.py"))}


def bundled_toml(path: Path) -> dict[str, Any]:
    """Read one of the package's own data files. A user's file goes through `files.read_toml`."""
    return copy.deepcopy(_parsed(path))


@functools.cache
def _parsed(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
