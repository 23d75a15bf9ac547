import csv
import io
import json
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from longform.stories.export import as_jsonl, as_markdown
from longform.stories.markdown import escaped
from longform.stories.plot import curve_of_run, plot_curves
from longform.stories.rows import csv_text, run_rows
from longform.stories.summary import summarise
from longform.story import Chapter, Failure, Premise, Story
from tests.stories.made_up import made_up

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def story(*texts, title="T"):
    chapters = [Chapter(number, text) for number, text in enumerate(texts, 1)]
    return Story(Premise(id="1", text="A premise", title=title), 1, len(texts), chapters=chapters)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "＝1"])
def test_csv_text_is_never_a_formula(text):
    judged = made_up("run", -5, [0], chapters=1, noise=0, criteria=lambda n, score: {text: score})
    (row,) = csv.DictReader(io.StringIO(csv_text(run_rows(judged))))
    assert (row["criterion"], row["score"]) == (f"'{text}", "-5.0")


def test_a_missing_verdict_is_a_row_with_a_reason_and_no_score():
    judged = made_up("run", premises=[0, 1], unscored=[1])
    gap = judged.stories[1]
    gap.failures[1] = Failure("unreadable", "")
    gap.story.chapters.pop()
    rows = list(run_rows(judged))
    assert len(rows) == 3 * 2 + 3
    assert [row["missing"] for row in rows[6:]] == ["judge: unreadable", "not judged", "not written"]
    assert {row[name] for row in rows[6:] for name in ("score", "story_score", "verdict_score")} == {None}


@pytest.mark.parametrize(
    "text",
    [
        "a|b",
        "<img src=x>",
        "[a](b)",
        "![a](b)",
        "*a* _b_ `c` ~~d~~",
        "a\\|b",
        "&amp; &#38; &",
        "a_b_c",
        "__a__",
    ],
)
def test_markdown_cells_render_as_their_text(text):
    tokens = MARKDOWN.parse(f"| h |\n|--|\n| {escaped(text)} |")
    cell = [token for token in tokens if token.type == "inline"][-1]
    assert [(child.type, child.content) for child in cell.children] == [("text", text)]


def test_exported_prose_keeps_emphasis_and_cannot_reach_outside_its_chapter():
    text = "# Chapter 1: Rain\n\nShe *ran*.\n---\n# Loud\n```\n<script>x</script> ![a](http://b) \\[c](d)"
    page = MARKDOWN.render(as_markdown([story(text, "Chapter 2 began badly.\nThe end.", title="<b>")]))
    assert "<em>ran</em>" in page
    assert "Chapter 2 began badly." in page
    assert [line for line in page.splitlines() if line.startswith(("<h1", "<h2"))] == [
        "<h1>&lt;b&gt;</h1>",
        "<h2>Chapter 1: Rain</h2>",
        "<h2>Chapter 2</h2>",
    ]
    assert not any(tag in page for tag in ("<script", "<img", "<a ", "<code"))


def test_jsonl_holds_the_exact_text_on_one_line():
    texts = ("雨\u2028\x85 \ud800\n", "Two")
    (line,) = as_jsonl([story(*texts)]).encode().decode().splitlines()
    assert "雨" in line
    assert json.loads(line)["chapters"] == list(texts)


def test_a_plot_shows_the_same_figures_as_the_report():
    judged = made_up("run", unscored=[3], slope=-4)
    curve, report = curve_of_run(judged), summarise(judged)
    drawn = curve.figures
    assert (drawn.score, drawn.ci) == (report.score, report.ci)
    assert dict(drawn.degradation).items() <= dict(report.degradation).items()
    assert drawn.chapters == [chapter.score for chapter in report.chapters]
    assert curve.intervals == [chapter.ci for chapter in report.chapters]
    scored = [story for story in report.story_results if story.score is not None]
    assert curve.stories == [[chapter.score for chapter in story.chapters] for story in scored]


@pytest.mark.parametrize("count", [1, 3, pytest.param(7, marks=pytest.mark.slow)])
def test_a_plot_names_every_run_and_says_when_levels_cannot_be_compared(tmp_path, count):
    runs = [made_up("a"), made_up("b", unscored=range(12)), made_up("c", premises=[0], judge="openai:x")] * 3
    curves = [replace(curve_of_run(run), name=f"$run{n}$") for n, run in enumerate(runs[:count])]
    plot_curves(curves, tmp_path / "plot.svg")
    drawn = (tmp_path / "plot.svg").read_text()
    assert all(curve.name in drawn for curve in curves)
    assert ("cannot be compared" in drawn) == (count > 1)
