import csv
import io
import json
from dataclasses import replace

import pytest

import longform
from longform.stories.rows import COLUMNS, csv_text, run_rows
from longform.stories.summary import summarise
from longform.story import Premise
from tests.stories.made_up import made_up
from tests.stories.test_comparison_measures import looping, sound, written


def read(judged):
    return list(csv.DictReader(io.StringIO(csv_text(run_rows(judged)))))


def saying(text, **comments):
    judged = made_up("run", premises=[0], chapters=1)
    verdicts = judged.stories[0].verdicts
    verdicts[1] = replace(verdicts[1], text=text, comments=comments)
    return judged


@pytest.mark.slow
def test_story_keys_do_not_collide_in_pandas():
    pandas = pytest.importorskip("pandas")
    judged = made_up("run", premises=[0, 1], chapters=1)
    for one, iteration in zip(judged.stories, (1, 10), strict=True):
        one.story = replace(one.story, premise=Premise(id="1", text="Rain"), iteration=iteration)
    assert {row["story"] for row in read(judged)} == {"1.1", "1.10"}
    assert set(pandas.read_csv(io.StringIO(csv_text(run_rows(judged)))).story_key) == {"1#1", "1#10"}


def test_measures_are_the_reports_and_a_withheld_one_is_empty():
    judged = written("run", lambda p, n: looping(p, n) if p else sound(p, n), range(2))
    first, *_, last = run_rows(judged)
    good, bad = summarise(judged).story_results
    assert (first["slop"], first["story_slop"], first["repetition"]) == (
        good.chapters[0].slop,
        good.slop,
        None,
    )
    assert (last["slop"], last["story_slop"], last["slop_withheld"]) == (None, None, 1)
    assert (last["repetition"], last["story_repetition"]) == (bad.chapters[-1].repetition, bad.repetition)


def test_labels_are_carried_and_what_is_unknown_is_empty():
    judged = made_up("run", premises=[0], chapters=1)
    unknown = ("step", "tags", "story_writing_usd", "story_all_judging_usd", "analysis")
    assert {read(judged)[0][name] for name in unknown} == {""}
    judged.run = judged.run.model_copy(update={"step": 0, "tags": {"lr": "1e-5"}})
    row = read(judged)[0]
    assert (row["step"], json.loads(row["tags"]), tuple(row)) == ("0", {"lr": "1e-5"}, COLUMNS)


def test_an_analysis_is_given_once_on_one_line_and_as_text():
    first, second = read(saying("- Flat.\n\n=Dull.\n\nProse: 12\nPlot: 9"))
    assert (first["analysis"], second["analysis"]) == ("'- Flat. =Dull.", "")
    assert len(read(saying("long " * 9000))[0]["analysis"]) < 32_767
    assert [row["criterion_analysis"] for row in read(saying("", Plot="Thin."))] == ["", "Thin."]


def test_an_analysis_adds_no_byte_order_mark():
    assert csv_text(run_rows(saying("Flat — and dull.")), for_excel=True).startswith("run,")
    assert csv_text(run_rows(made_up("é", premises=[0])), for_excel=True).startswith("\ufeffrun,")


@pytest.mark.slow
def test_the_cost_columns_add_up_to_the_runs_cost(lf, api, no_plots):
    lf.run("--test-price", "1,2", "--judge-price", "3,4")
    rows, cost = longform.rows("writer"), longform.load("writer").cost
    for column, total in ("story_writing_usd", cost.writer_usd), ("story_all_judging_usd", cost.judge_usd):
        known = [row[column] for row in rows if row[column] is not None]
        assert len(known) == len({row["story"] for row in rows})
        assert sum(known) == pytest.approx(total) != 0
    lf.run("--test-model", "unpriced")
    assert {row["story_writing_usd"] for row in longform.rows("unpriced")} == {None}
