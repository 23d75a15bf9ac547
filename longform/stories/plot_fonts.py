"""Names in any script on a plot: in an installed font that has their characters, or else spelt in Latin."""

import contextlib
import functools
import logging
import textwrap
from collections.abc import Iterator

from anyascii import anyascii
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
from rich.cells import cell_len

from longform.display.wording import printable

USUAL_FONT = "DejaVu Sans"
PREFERRED = ("Noto Sans CJK SC", "Source Han Sans SC", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK JP")


def legible(text: str) -> str:
    """The text without control characters, and with a Latin spelling for each that no font can draw."""
    return "".join(one if _font_for(one) else anyascii(one) or "?" for one in printable(text))


def shortened(name: str, most: int) -> str:
    """A legible line of `most` letters. The middle goes, since checkpoints differ at their ends."""
    name = " ".join(legible(name).split())
    most = _characters(name, most)
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-most // 2 :]}"


def fitted(text: str, width: int, *, break_on_hyphens: bool = False) -> str:
    """A text in lines that are about `width` letters wide."""
    return textwrap.fill(text, _characters(text, width), break_on_hyphens=break_on_hyphens)


@contextlib.contextmanager
def with_fonts(figure: Figure) -> Iterator[None]:
    """Give each of a figure's texts the fonts that it needs, to be drawn within this block."""
    for text in figure.findobj(Text):
        if others := sorted({font for one in text.get_text() if (font := _font_for(one))} - {USUAL_FONT}):
            text.set_fontfamily([USUAL_FONT, *others])
    with _quietly():
        yield


def _characters(text: str, width: int) -> int:
    """How many of its characters are as wide as so many letters. A Chinese one is as wide as two."""
    return width * len(text) // cell_len(text) if cell_len(text) > len(text) else width


@functools.cache
def _font_for(character: str) -> str | None:
    if character.isascii() or _has(USUAL_FONT, character):
        return USUAL_FONT
    return next((family for family in _installed() if _has(family, character)), None)


def _has(family: str, character: str) -> bool:
    path = _file_of(family)
    return bool(path and font_manager.get_font(path).get_char_index(ord(character)))


@functools.cache
def _file_of(family: str) -> str | None:
    with _quietly(), contextlib.suppress(ValueError):
        return font_manager.findfont(font_manager.FontProperties(family=[family]), fallback_to_default=False)
    return None


@functools.cache
def _installed() -> list[str]:
    """The system's font families, best first. Matplotlib's list lacks any installed since it was made."""
    manager, paths = font_manager.fontManager, set(font_manager.findSystemFonts())
    for path in paths - {font.fname for font in manager.ttflist}:
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # A damaged font, or one of bitmaps.
            manager.addfont(path)
    # A font of last resort has every character, as a box.
    families = {font.name for font in manager.ttflist if font.fname in paths and "Resort" not in font.name}
    return sorted(families, key=lambda name: (name not in PREFERRED, "SC" not in name, name))


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Matplotlib logs a warning for each font that has no bold, as many Chinese ones have not."""
    log = logging.getLogger(font_manager.__name__)
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
