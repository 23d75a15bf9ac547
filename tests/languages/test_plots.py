"""Names that the usual font cannot draw."""

import io
import logging
import warnings

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure

from longform.stories import plot_fonts
from longform.stories.plot_fonts import legible, shortened, with_fonts


@pytest.fixture
def installed(monkeypatch):
    """The system's fonts, which are at first none."""
    paths, caches = [], (plot_fonts._font_for, plot_fonts._file_of, plot_fonts._installed)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    for cache in caches:
        cache.cache_clear()
    yield paths
    for cache in caches:
        cache.cache_clear()


def font_of(characters, path):
    builder, names = FontBuilder(1000), [".notdef", "stroke"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "stroke"))
    builder.setupGlyf({name: TTGlyphPen(None).glyph() for name in names})
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Strokes", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


def test_without_a_font_a_name_is_spelt_in_latin_letters(installed):
    assert legible("通义千问-7B, Привет") == "TongYiQianWen-7B, Привет"


def test_any_installed_font_is_used_without_a_warning(installed, tmp_path, caplog):
    (tmp_path / "damaged.ttf").write_text("no font")
    installed += [font_of("通义", tmp_path / "strokes.ttf"), str(tmp_path / "damaged.ttf")]
    figure = Figure(figsize=(2, 1))
    title = figure.suptitle(legible("通义千问"), fontweight="bold")
    with warnings.catch_warnings(action="error"), caplog.at_level(logging.WARNING), with_fonts(figure):
        figure.savefig(io.BytesIO())
    assert (title.get_text(), title.get_fontfamily()) == ("通义QianWen", ["DejaVu Sans", "Strokes"])
    assert not caplog.records


def test_a_chinese_character_is_as_wide_as_two_letters(installed, tmp_path):
    installed.append(font_of("一二三四五六七八九十", tmp_path / "strokes.ttf"))
    assert shortened("一二三四五六七八九十", 12) == "一二…八九十"
