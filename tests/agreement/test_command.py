import random
import shlex
from pathlib import Path

import numpy as np
import pytest

from longform.agreement.fitting import verdicts_behind
from longform.agreement.library import Library
from longform.ratings.records import Answer
from longform.ratings.rounds import start_round
from longform.ratings.rows import rating_rows, ratings_csv
from longform.store.folder import RunFolder
from longform.store.locate import all_runs
from longform.stories.judged import load_several
from longform.stories.ratings_file import Text
from tests.agreement.made import JUDGE, agreement, as_stated, chapter, imported, judged, rubric, table

pytestmark = pytest.mark.usefixtures("no_plots")
MARKS = "run story chapter rater rating"
PAIRS = "run other_run story chapter rater preferred"


def field(premises=6, chapters=3, levels=(("good", 13), ("poor", 8))):
    """Each chapter's plot, which is all that the readers here care for; and runs with a voice at random."""
    dice, plots, runs = random.Random(1), {}, {}
    for name, level in levels:
        for n in range(1, premises + 1):
            for number in range(1, chapters + 1):
                plots[name, f"{n}.1", number] = plot = level + dice.randint(-4, 4)
                text = chapter(plot, dice.randint(4, 16), words=dice.randint(40, 80))
                runs.setdefault(name, {}).setdefault(n, []).append(text)
    return plots, runs


def by_three(plots, noise=0.5):
    dice = random.Random(2)
    return [(*place, who, plot + dice.gauss(0, noise)) for place, plot in plots.items() for who in "abc"]


def test_readers_are_measured_without_a_judging_and_the_rest_says_why_not(lf):
    imported(lf, "mine", {n: [chapter(n)] for n in range(1, 5)})
    rows = [(n, "Ann", mark) for n, mark in enumerate((1, 2, 4, 5), 1)]
    rows += [(n, "Bo", mark) for n, mark in enumerate((2, 2, 5, 4), 1)]
    # Ann marks the last story again, and that is no third reader.
    found = agreement(lf, "mine", "--ratings", table("story rater rating", [*rows, (4, " ANN", 5)]))
    assert found["readers"]["alpha"] == pytest.approx(1 - 0.75 / (2 * 16.875 / 7))
    assert (found["readers"]["named"], found["readers"]["ratings"]) == (2, 8)
    empty = {name for name, value in found.items() if value is None}
    assert empty == found["not_measured"].keys() >= {"judge", "corrected", "stand_in", "pairs"}
    assert "`longform judge`" in lf("agreement", "mine", "--ratings", "ratings.csv").out

    alone = agreement(lf, "mine", "--ratings", table("story rating", [(1, 3), (2, 4)]))["readers"]
    assert (alone["alpha"], alone["reason"]) == (None, "under two texts have a second reader")


def test_the_judge_is_set_against_the_readers_and_fitted_weights_judge_again_for_nothing(lf, api):
    plots, runs = field()
    judged(lf, api, runs)
    api.requests.clear()
    path = table(MARKS, by_three(plots))
    found = agreement(lf, "good", "poor", "--ratings", path, "--fit-rubric", "fit.toml")
    scores, ratings = np.array([(one["score"], np.mean(one["ratings"])) for one in found["texts"]]).T
    judge, fit = found["judge"], found["fitted_rubric"]
    assert judge["score"]["overall"]["value"] == pytest.approx(np.corrcoef(scores, ratings)[0, 1])
    assert judge["score"]["error"]["value"] < judge["constant_error"]["value"]
    assert judge["score"]["between"] == {"value": None, "ci": None, "reason": "it takes 3 runs"}
    assert judge["beside_reader"]["reader_within"]["value"] > judge["beside_reader"]["judge_within"]["value"]
    assert [one["run"] for one in found["ranking"]] == ["good", "poor"]
    assert (found["stand_in"]["raters"], found["stand_in"]["passed"]) == (3, False)
    assert "picked by hand" in found["not_measured"]["corrected"]

    worst = found["disagreements"][0]["text"]
    assert worst["address"] == f"#/{worst['run']}/{worst['story']}/{worst['chapter']}"
    assert f"Worth {plots[worst['run'], worst['story'], worst['chapter']]}." in (
        lf(*shlex.split(worst["command"])[1:]).out
    )

    said = lf("agreement", "good", "poor", "--ratings", path).out
    assert f"{worst['command']}   # http://127.0.0.1:8642/{worst['address']}\n" in said
    assert "while `longform view` is running" in said

    assert fit["before"] == pytest.approx(judge["score"]["overall"]["value"])
    assert fit["gain"]["ci"][0] > 0 and fit["cost"] is None
    assert [one["after"] for one in fit["weights"]] == pytest.approx([2, 0], abs=0.15)
    (command,) = fit["commands"]
    lf(*shlex.split(command)[1:])
    assert not api.requests
    again = lf("agreement", "good", "poor", "--ratings", path).out
    assert "correlation of 1.00" in again and "flatters" in again


@pytest.mark.slow
def test_a_fitted_copy_of_each_bundled_rubric_asks_the_same_questions(lf, api):
    plots, runs = field(premises=5, chapters=6, levels=[("mine", 10)])
    imported(lf, "mine", runs["mine"])
    path = table(MARKS, [(*place, "", plot) for place, plot in plots.items()] + [("mine", "1.1", "", "", 3)])
    for name in "reader", "eqbench-v1.1":
        lf("judge", "mine", *JUDGE, "--rubric", name)
        api.requests.clear()
        assert "at no cost" in lf("agreement", "mine", "--ratings", path, "--fit-rubric", "fit.toml").out
        lf("judge", "mine", "--rubric", "fit.toml")
        assert not api.requests


@pytest.mark.slow
def test_a_judge_that_follows_only_length_is_called_out_and_cannot_stand_in(lf, api):
    dice = random.Random(0)
    marks = {(n, number): dice.randint(2, 18) for n in range(1, 9) for number in range(1, 5)}
    stories = {n: [chapter(marks[n, c], words=20 * marks[n, c]) for c in range(1, 5)] for n in range(1, 9)}
    judged(lf, api, {"mine": stories})
    rows = by_three({("mine", *place): np.log(mark) for place, mark in marks.items()}, noise=0.2)
    assert "simply preferring the longer text" in lf("agreement", "mine", "--ratings", table(MARKS, rows)).out
    rows = by_three({("mine", *place): 0 for place in marks})
    found = agreement(lf, "mine", "--ratings", table(MARKS, rows), "--epsilon", 0.5)["stand_in"]
    assert (found["beaten"], found["constant_beaten"], found["passed"]) == (3, 3, False)
    rows = by_three({("mine", *place): mark for place, mark in marks.items()})
    assert agreement(lf, "mine", "--ratings", table(MARKS, rows), "--epsilon", 0.2)["stand_in"]["passed"]


def test_the_readers_agreement_says_what_it_is_on_where_both_texts_and_pairs_were_rated(lf):
    for name in "ab":
        imported(lf, name, {n: [chapter(n, label=name)] for n in range(1, 5)})
    marks = [("a", n, who, n, "", "") for n in range(1, 5) for who in "xy"]
    pairs = [("a", n, who, "", "b", "ab"[(n + (who == "x")) % 2]) for n in range(1, 5) for who in "xy"]
    path = table("run story rater rating other_run preferred", marks + pairs)
    assert "on single texts (alpha 1.00)." in lf("agreement", "a", "b", "--ratings", path).out


def test_runs_under_another_rubric_are_not_pooled(lf, api):
    plots, runs = field(premises=3, chapters=2)
    judged(lf, api, {"good": runs["good"]})
    imported(lf, "poor", runs["poor"])
    lf("judge", "poor", *JUDGE, "--rubric", rubric("other.toml", more="weight = 3"))
    found = agreement(lf, "runs", "--ratings", table(MARKS, by_three(plots)))
    assert (found["readers"]["texts"], found["judge"]["texts"]) == (12, 6)
    assert "leave out poor, which has another rubric" in found["notes"][0]
    assert [one["score"] is None for one in found["ranking"]] == [False, True]

    done = lf("agreement", "runs", "--ratings", "ratings.csv", "--fit-rubric", "fit.toml", status=3)
    assert "it takes 30" in done.err and not Path("fit.toml").exists()
    assert "exists" in lf("agreement", "runs", "--fit-rubric", "two.toml", status=2).err


def test_a_chapter_counts_though_its_story_lacks_another_verdict(lf, api):
    plots, runs = field(premises=3, levels=[("mine", 10)])
    imported(lf, "mine", runs["mine"])
    api.reply = lambda request: "No." if "Chapter 3 of" in request.prompt else as_stated(request)
    lf("judge", "mine", *JUDGE, "--rubric", rubric(), status=None)
    found = agreement(lf, "mine", "--ratings", table(MARKS, by_three(plots)))
    assert found["judge"]["texts"] == 6
    assert found["notes"][-1].endswith("leave out 3 rated texts with no verdict.")


@pytest.mark.slow
def test_a_panels_fit_leaves_out_what_only_some_runs_were_marked_on(lf, api):
    plots, runs = field(premises=5)
    imported(lf, "good", runs["good"])
    imported(lf, "poor", runs["poor"], plan="A plan.")
    path = rubric(story_weight=2, more='needs = "plan"\n[[criteria]]\nname = "Pace"')
    lf("judge", "good", "poor", "--judge-model", "judge-1,judge-2", "--rubric", path)
    api.requests.clear()
    rows = by_three(plots) + [("poor", n, "", "a", n) for n in range(1, 6)]
    found = agreement(lf, "runs", "--ratings", table(MARKS, rows), "--fit-rubric", "fit.toml")
    assert "leave out Voice" in found["notes"][0]
    assert [one["criterion"] for one in found["fitted_rubric"]["weights"]] == ["Plot", "Pace"]
    runs = {run.folder.name: run for run in load_several(all_runs(Path("runs")))}
    texts = [Text("good", "1.1", 2), Text("poor", "1.1", 2), Text("poor", "2.1", None)]
    library = Library(runs, texts)
    marked, _ = verdicts_behind([[(text, 1)] for text in texts], library)
    assert marked.scores(np.ones(2)) == pytest.approx([library.score(text) for text in texts])
    lf(*shlex.split(found["fitted_rubric"]["commands"][0])[1:])
    assert not api.requests


def answered(name, kind, runs, choose, each, shared):
    folders = [RunFolder(Path("runs", run)) for run in runs]
    folder = start_round(Path("runs"), name, kind, folders, ["", ""], each, shared)
    for reader in folder.readers():
        for index, item in enumerate(reader.items):
            choice = choose(*((source.run, source.story, source.chapter) for source in item))
            folder.save_answer(reader, index, Answer(choice=choice))


@pytest.mark.slow
def test_rounds_correct_the_score_and_their_export_gives_the_rest_alike(lf, api, monkeypatch):
    plots, runs = field(premises=8, chapters=2)
    judged(lf, api, runs)
    assert "Start a rating round" in lf("agreement", "runs", status=2).err
    monkeypatch.setattr("secrets.token_hex", lambda size: "seed")
    marks = {place: 1 + plot // 6 for place, plot in plots.items()}
    answered("one", "chapters", runs, lambda place: str(marks[place]), each=15, shared=4)
    answered("two", "pairs", runs, lambda a, b: "first" if plots[a] > plots[b] else "second", 8, 4)
    found = agreement(lf, "runs")
    assert found["drawn_at_random"] and found["readers"]["alpha"] == 1
    for one in found["corrected"]:
        truth = np.mean([25 * (mark - 1) for place, mark in marks.items() if place[0] == one["run"]])
        assert one["corrected"]["ci"][0] < truth < one["corrected"]["ci"][1] < one["judge"]
    assert agreement(lf, "runs", "--round", "ONE")["pairs"] is None

    Path("out.csv").write_text(ratings_csv(rating_rows(Path("runs"))))
    exported = agreement(lf, "runs", "--ratings", "out.csv")
    assert {key for key in found if found[key] != exported[key]} <= {
        *("source", "drawn_at_random", "corrected", "not_measured", "ranking")
    }
    assert exported["corrected"] is None

    rated = next(row for row in rating_rows(Path("runs")) if row.run == "good")
    for path in Path("runs/good").rglob("*.json"):
        text = runs["good"][int(float(rated.story))][rated.chapter - 1]
        path.write_text(path.read_text().replace(text, "Written again."))
    Path("out.csv").write_text(ratings_csv(rating_rows(Path("runs"))))
    for flags in (), ("--ratings", "out.csv"):
        assert "text that has changed since" in agreement(lf, "good", "poor", *flags)["notes"][0]


def test_pairs_meet_stored_pairwise_verdicts_and_score_differences(lf, api):
    plots, runs = field(premises=4, chapters=2, levels=[("a", 11), ("b", 10), ("c", 9)])
    judged(lf, api, runs)

    def by_plot(request):
        a, b = (float(part.split("Worth ")[1].split()[0]) for part in request.text.split("<text_")[-2:])
        return f"Choice: {'A=B' if a == b else 'A+' if a > b else 'B+'}"

    api.reply = by_plot
    lf("compare", "--pairwise", "b", "a", *JUDGE)
    api.requests.clear()
    rows = []
    for (name, *place), plot in plots.items():
        for other in {"a", "b", "c"} - {name}:  # Each pair both ways round, by two readers.
            gap = plot - plots[other, *place]
            rows.append(
                (name, other, *place, name < other, name if gap > 0 else "Other run" if gap else "tie")
            )
    found = agreement(lf, "runs", "--ratings", table(PAIRS, rows))
    readers, (verdicts, scores) = found["pairs"]["readers"], found["pairs"]["judges"]
    assert (readers["pairs"], readers["alpha"]["value"], found["readers"]["alpha"]) == (24, 1, None)
    assert (verdicts["pairs"], verdicts["matches"]["value"], verdicts["disagreements"]) == (8, 1, [])
    assert (scores["through"], scores["pairs"]) == ("score differences", 24)
    assert 0.5 < scores["matches"]["value"] < 1
    liked, other = (scores["disagreements"][0][side] for side in ("readers_prefer", "judge_prefers"))
    assert (
        plots[liked["run"], liked["story"], liked["chapter"]]
        > plots[other["run"], other["story"], other["chapter"]]
    )
    assert "no verdict on 16 rated pairs" in found["notes"][0]
    assert (
        "judge matches 100% of the readers' choices"
        in lf("agreement", "runs", "--ratings", "ratings.csv").out
    )
    assert not api.requests


def test_a_judge_that_loses_to_length_or_a_coin_is_said_to_and_a_vain_fit_is_not_advised(lf, api):
    _, runs = field(premises=8, chapters=2, levels=[("a", 11), ("b", 11), ("c", 11)])
    judged(lf, api, runs)
    texts = {
        (run, n, at): text for run, own in runs.items() for n in own for at, text in enumerate(own[n], 1)
    }

    def said(headings, rows, *flags):
        return " ".join(lf("agreement", "runs", "--ratings", table(headings, rows), *flags).out.split())

    for_brevity = said(MARKS, [(*at, "", -len(text)) for at, text in texts.items()], "--fit-rubric", "f.toml")
    assert "It does worse than simply preferring the shorter text (1.00)." in for_brevity
    assert "Between models: chance orders three runs" in for_brevity
    assert for_brevity.startswith("The new weights") and "Keep the present rubric" in for_brevity

    def worth(run, *place):
        return sum(map(float, texts[run, *place].split()[1:3]))

    places = [place for run, *place in texts if run == "a"]
    rows = [("a", "b", *at, "Ann", "a" if worth("a", *at) < worth("b", *at) else "b") for at in places]
    contrary = said(PAIRS, rows + [(*row[:4], "Bo", row[5]) for row in rows[:3]])
    assert "another reader matches 100% (on 3 of the 16 pairs). The judge does worse than a coin." in contrary


@pytest.mark.parametrize(
    ("headings", "row", "said"),
    [
        (PAIRS, ("a", "b", 1, 1, "", "left"), "line 2: preferred is 'left'"),
        (PAIRS, ("a", "", 1, 1, "", "run"), "Name the second in other_run"),
        (PAIRS, ("a", "a", 1, 1, "", "run"), "the same text"),
        (PAIRS, ("a", "z", 1, 1, "", "run"), "only runs that are not named: z"),
        ("run story ratng", ("a", 1, 3), "Did you mean rating?"),
    ],
)
def test_a_row_that_cannot_be_read_is_named(lf, headings, row, said):
    for name in "ab":
        imported(lf, name, {1: [chapter(1, label=name)]})
    assert said in lf("agreement", "a", "b", "--ratings", table(headings, [row]), status=2).err
