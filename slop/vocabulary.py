"""The word tables that ship in `data/`."""

from functools import cache
from pathlib import Path

from slop.hashed import HashSet

DATA = Path(__file__).parent / "data"


@cache
def words_in(name: str) -> frozenset[str]:
    """The words of `data/<name>.txt`, without its comment lines."""
    lines = (DATA / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


@cache
def set_of(name: str) -> HashSet:
    return HashSet.of(words_in(name))


@cache
def usual_rates() -> dict[str, float]:
    """Uses per million words that are unremarkable for each word, commonest first."""
    lines = (DATA / "usual_rates.tsv").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {word: float(rate) for rate, words in rows for word in words.split()}
