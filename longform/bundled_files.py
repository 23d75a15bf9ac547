"""Where the bundled rubrics and prompts are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

RUBRICS = _ROOT / "rubrics"
PROMPTS = _ROOT / "prompts"
