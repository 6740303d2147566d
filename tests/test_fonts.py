import io
import warnings

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure

from opaque_ros import fonts


@pytest.fixture
def installed(monkeypatch):
    """The font files that the system seems to have."""
    paths = []
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    fonts._fallback_families.cache_clear()
    yield paths
    fonts._fallback_families.cache_clear()


def font_with(letters, path):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((400, 700))
    pen.lineTo((800, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "triangle"], pen.glyph())
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(dict.fromkeys(map(ord, letters), "triangle"))
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (900, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": path.stem, "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


def drawn_without_boxes():
    figure = Figure(figsize=(2, 2))
    axes = figure.subplots()
    axes.bar(["対照", "café"], [1, 2], label="로봇")
    axes.set_yticks([1], ["対照 2"])
    axes.legend()
    key = fonts.fit_fonts(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph .* missing")
        figure.savefig(io.BytesIO(), format="png")
    return [
        text.get_text()
        for text in (*axes.get_xticklabels(), *axes.get_yticklabels(), *axes.get_legend().texts)
    ], key


def test_names_are_drawn_in_whichever_installed_fonts_have_their_letters(installed, tmp_path):
    (tmp_path / "damaged.ttf").write_text("no font")
    installed += [
        font_with("対照", tmp_path / "Kanji.ttf"),
        font_with("로봇", tmp_path / "Hangul.ttf"),
    ]
    installed.append(str(tmp_path / "damaged.ttf"))
    assert drawn_without_boxes() == (["対照", "café", "対照 2", "로봇"], "")


def test_a_name_that_no_font_can_draw_is_numbered_and_the_key_gives_it(installed):
    texts, key = drawn_without_boxes()
    assert texts == ["[1]", "café", "[1] 2", "[2]"]
    assert "[1] is 対照, [2] is 로봇" in key
