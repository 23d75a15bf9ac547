"""The words of `heading_words.toml`, with all languages together."""

from pathlib import Path

from longform.bundled_files import bundled_toml

LANGUAGES = bundled_toml(Path(__file__).with_suffix(".toml"))


def entries(*lists: str) -> list[str]:
    return [entry for language in LANGUAGES.values() for name in lists for entry in language.get(name, ())]


def any_of(*lists: str) -> str:
    """A regular expression for any entry of these lists that holds no place for a number."""
    return f"(?:{'|'.join(entry for entry in entries(*lists) if '#' not in entry)})"
