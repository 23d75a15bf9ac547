"""A book's chapters are shown in stretches."""

import json
from pathlib import Path

import numpy as np
import pytest

from longform.stats import shapes
from longform.stats.stretches import by_stretch, stretches
from longform.web import charts
from tests.support.server_replies import prose, verdict


@pytest.mark.parametrize(
    ("chapters", "size"), [(31, 2), (50, 5), (143, 10), (200, 10), (500, 25), (2001, 200)]
)
def test_stretches_are_few_and_round_and_hold_every_chapter_once(chapters, size):
    spans = stretches(chapters)
    assert [number for span in spans for number in span] == list(range(1, chapters + 1))
    assert {len(span) for span in spans[:-1]} == {size}
    assert stretches(30) == []


def test_a_story_counts_in_the_stretches_that_it_reaches():
    found = by_stretch([[10, 20, 30, 50], [40, np.nan, np.nan, np.nan]], [range(1, 3), range(3, 5)])
    np.testing.assert_array_equal(found, [[15, 40], [40, np.nan]])


def test_a_books_chart_joins_stretches_and_still_shows_a_lone_collapse():
    drawn = charts.chart([80.0] * 199 + [0.0])
    assert (drawn.points[-1].name, drawn.points[-1].value) == ("Chapters 191–200", 72)
    assert drawn.specks.endswith("M99.75,100.0h0")
    assert [number for number, _ in drawn.labels] == [1, 50, 100, 150, 200]


def test_the_short_cut_for_whole_books_fits_the_same_curve(monkeypatch):
    scores = np.random.default_rng(0).normal(60, 5, (3, 40)) - np.arange(40) / 2
    quick = shapes.fit_curve(scores, "aab")
    noise = quick.noise()
    monkeypatch.setattr(shapes, "MOST_CHAPTERS", 40)
    plain = shapes.fit_curve(scores, "aab")
    assert (quick.variance, quick.df, *quick.effects) == pytest.approx(
        (plain.variance, plain.df, *plain.effects)
    )
    np.testing.assert_allclose(noise, plain.noise(), atol=1e-5)


@pytest.mark.slow
def test_every_report_of_books_of_unlike_lengths(lf, api):
    rows = (
        {
            "premise": f"Tale {count}.",
            "chapters": [f"At bell {n}. {prose(40, count * n)}" for n in range(count)],
        }
        for count in (45, 7)
    )
    Path("books.jsonl").write_text("\n".join(map(json.dumps, rows)))
    lf("import", "books.jsonl")
    api.reply = lambda request: verdict(request, 10 if "Tale 7." in request.prompt else 14)
    shown = lf("judge", "books", "--judge-model", "judge").out
    assert "\n41–45 " in shown
    assert Path("plots/books.png").is_file()
    result = lf.report("books")
    long, short = (story["chapters"][0]["score"] for story in result["story_results"])
    second, third = result["stretches"][1:3]
    assert (second["chapter"], second["last"], second["stories"]) == (6, 10, 2)
    assert second["score"] == pytest.approx((long + short) / 2)
    assert (third["score"], third["stories"], third["ci"]) == (pytest.approx(long), 1, None)
    assert len(result["chapters"]) == 45

    api.reply = lambda request: '{"findings": []}'
    assert "41–45 " in lf("check", "books").out
    check = lf("check", "books", "--format", "json").json
    assert sum(one["words"] for one in check["stretches"]) == check["words"]
    assert '<th scope="col" class="cell">41–45</th>' in lf("report", "books", "--format", "html").out
