"""The values that other programs and the papers give on four public sets of ratings."""

import csv
import gzip
import json
import math
from collections import Counter, defaultdict
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest

import slop
from longform.stats.correlation import pearson, spearman
from longform.stats.davidson import Davidson
from longform.stats.ppi import corrected_mean
from longform.stats.ratings import MEAN, SCALE, Game
from longform.stats.reliability import Rated
from longform.stats.stand_in import Contest
from tests.agreement.made import JUDGE, agreement, chapter, imported, judged, table

MARKS = ("Relevance", "Coherence", "Empathy", "Surprise", "Engagement", "Complexity")
LAMP = ("Human-edited", "AI-edited", "AI-generated")
WQRM = ("first_draft", "random_cot", "best_cot")
NO_PRIOR = math.inf


def near(value, within=6e-5):
    return pytest.approx(value, abs=within)


def unpacked(path):
    return gzip.decompress(path.read_bytes()).decode()


def rated(values, items):
    """All in one group, which saves working out an interval."""
    return Rated(values, items, [""] * len(items))


def correlation(a, b, strata=None):
    return pearson(a, b, strata)(np.ones(len(a)))


def contest(values, items, raters, labels):
    """The paper's test takes every item as independent."""
    return Contest(values, items, raters, list(map(str, items)), labels)


def slop_score(text):
    return slop.score(text).score


@pytest.fixture(scope="module")
def hanna(shared_data):
    """The ratings, and the stories: each with its writer, mean mark and the model judges' marks."""
    rows, judges = (
        list(csv.DictReader(unpacked(shared_data / "hanna" / name).splitlines(keepends=True)))
        for name in ("annotations.csv.gz", "judges.csv.gz")
    )
    stories = {one["Story ID"]: one | {"marks": [], "number": n} for n, one in enumerate(judges)}
    for row in rows:
        story = stories[row["Story ID"]]
        row["Mean"], row["item"] = fmean(int(row[mark]) for mark in MARKS), story["number"]
        story["marks"].append(row["Mean"])
        story |= {"writer": row["Model"], "text": row["Story"], "mean": fmean(story["marks"])}
    return rows, list(stories.values())


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


@pytest.mark.parametrize(
    ("mark", "alpha", "ordinal", "icc", "icc_of_mean"),
    [
        ("Relevance", 0.1406, 0.1673, 0.1407, 0.3294),
        ("Coherence", -0.0330, -0.0322, -0.0330, -0.1061),
        ("Empathy", 0.1196, 0.1238, 0.1198, 0.2899),
        ("Surprise", 0.0500, 0.0140, 0.0500, 0.1364),
        ("Engagement", 0.1707, 0.1654, 0.1709, 0.3821),
        ("Complexity", 0.2654, 0.2637, 0.2657, 0.5205),
        ("Mean", 0.1490, None, 0.1492, 0.3447),
    ],
)
def test_hannas_raters(hanna, mark, alpha, ordinal, icc, icc_of_mean):
    found = rated(column(hanna[0], mark), column(hanna[0], "item"))
    assert (found.alpha()[0], found.icc()[0], found.icc_of_mean()[0]) == near((alpha, icc, icc_of_mean))
    assert ordinal is None or found.ordinal_alpha()[0] == near(ordinal)


@pytest.mark.parametrize(
    ("judge", "overall", "rank", "kendall", "between", "within"),
    [
        ("Beluga-13B", 0.6371, 0.601, 0.438, 0.964, 0.3673),
        ("OrcaPlatypus", 0.6113, 0.568, 0.408, 0.946, 0.3642),
        ("Mistral-7B", 0.5337, 0.499, 0.354, 0.855, 0.2917),
        ("Llama-13B", 0.3619, 0.367, 0.257, 0.827, 0.1787),
        ("ChatGPT", 0.6088, 0.502, 0.382, 0.827, 0.2842),
    ],
)
def test_hannas_judges(hanna, judge, overall, rank, kendall, between, within):
    stories = hanna[1]
    scores, means = column(stories, f"{judge} AVG 1"), column(stories, "mean")
    writers = np.array([one["writer"] for one in stories])
    by_writer = ([one[writers == name].mean() for name in sorted(set(writers))] for one in (scores, means))
    assert (correlation(scores, means), correlation(scores, means, list(writers))) == near((overall, within))
    assert (spearman(scores, means), spearman(*by_writer)) == near((rank, between), 0.005)
    # Kendall's tau-b is the correlation of the signs of all differences.
    signs = (np.sign(np.subtract.outer(one, one).round(9)).ravel() for one in (scores, means))
    assert correlation(*signs) == near(kendall, 0.005)


def test_hannas_mean_corrected_by_44_ratings(hanna):
    stories = hanna[1]
    scores, means = column(stories, "Beluga-13B AVG 1"), column(stories, "mean")
    ratings = np.where(column(stories, "Story ID") % 96 < 8, means, np.nan)
    found = corrected_mean(ratings, scores, [one["Story ID"] for one in stories])
    normal = found.value - 1.959964 * found.error, found.value + 1.959964 * found.error
    assert (found.trust, found.value, *normal) == near((0.4132, 2.6374, 2.4740, 2.8009))
    assert (scores.mean(), means.mean()) == near((2.2381, 2.5863))
    assert found.interval()[1] - found.value == near(2.01808 * found.error * math.sqrt(44 / 42))


def test_a_constant_passes_the_alternative_annotator_test_on_hanna(hanna):
    rows, stories = hanna
    raters = [row["Worker ID"] for row in rows]
    test = contest(column(rows, "Engagement"), [row["item"] for row in rows], raters, labels=False)
    judges = column(stories, "Beluga-13B EG 1"), column(stories, "ChatGPT EG 1"), 2.5
    found = [test.play(answers, 0.1) for answers in judges]
    assert (test.raters, [one.beaten for one in found]) == (6, [5, 0, 6])
    assert [one.advantage for one in found] == near([0.6892, 0.5452, 0.6810])
    assert test.play(test.best_constant(), 0.1).advantage >= 0.6810


@pytest.mark.slow
def test_slop_and_length_on_hanna(hanna):
    texts, means = [one["text"] for one in hanna[1]], column(hanna[1], "mean")
    assert spearman(list(map(slop_score, texts)), means) == near(0.12, 0.005)
    assert spearman([len(text.split()) for text in texts], means) == near(0.43, 0.005)


@pytest.mark.slow
def test_hanna_through_the_command(hanna, lf, api, no_plots):
    rows, stories = hanna
    runs, names = defaultdict(dict), {}
    for one in stories:
        name = names.setdefault(one["writer"], f"writer{len(names)}")
        mark = 3 * (float(one["Beluga-13B AVG 1"]) + 1)
        runs[name][int(one["Story ID"]) % 96] = [chapter(mark, words=len(one["text"].split()))]
    judged(lf, api, runs)
    ratings = [[names[r["Model"]], int(r["Story ID"]) % 96, r["Worker ID"], r["Mean"]] for r in rows]
    found = agreement(lf, "runs", "--ratings", table("run story rater rating", ratings))
    readers, score = found["readers"], found["judge"]["score"]
    assert (readers["alpha"], readers["icc"], readers["icc_of_mean"]) == near((0.1490, 0.1492, 0.3447))
    assert (score["overall"]["value"], score["within"]["value"]) == near((0.6371, 0.3673))
    assert (score["overall_rank"]["value"], score["between"]["value"]) == near((0.601, 0.964), 0.005)
    assert found["judge"]["length"]["overall_rank"]["value"] == near(0.43, 0.005)
    assert found["ranking"][0]["run"] == names["Human"]
    assert found["stand_in"]["raters"] == 6


@pytest.fixture(scope="module")
def ttcw(shared_data):
    """The verdicts, and each expert's count of passes for each story."""
    rows = json.loads(unpacked(shared_data / "ttcw/ttcw_annotations.json.gz"))
    items, counts = {}, Counter()
    for row in rows:
        row["yes"] = row["binary_verdict"] == "Yes"
        row["id"] = f"story_{row['story_id']}_test{row['ttcw_idx']}"
        row["item"] = items.setdefault(row["id"], len(items))
        counts[row["story_id"], row["expert_idx"]] += row["yes"]
    return rows, counts


def test_ttcws_experts(ttcw):
    rows, counts = ttcw

    def fleiss(own):
        """With the same number of raters throughout, kappa is alpha without its allowance for few ratings."""
        alpha = rated(column(own, "yes"), column(own, "item")).nominal_alpha()[0]
        return 1 - (1 - alpha) * len(own) / (len(own) - 1)

    assert rated(column(rows, "yes"), column(rows, "item")).nominal_alpha()[0] == near(0.4264)
    by_question = [fleiss([row for row in rows if row["ttcw_idx"] == n]) for n in range(1, 15)]
    assert (fleiss(rows), fmean(by_question)) == near((0.4261, 0.4011))
    found = rated(list(counts.values()), [story for story, _ in counts])
    assert (found.alpha()[0], found.icc()[0], found.icc_of_mean()[0]) == near((0.6890, 0.6920, 0.8708))


@pytest.mark.parametrize(
    ("judge", "yes", "balanced", "totals", "beaten", "advantage"),
    [
        ("claude3-opus", 0.7232, 0.5833, 0.5827, 0, 0.7370),
        ("gpt4", 0.7917, 0.5448, 0.0716, 0, 0.6904),
        ("gemini-pro", 0.8810, 0.4606, -0.2634, 0, 0.5959),
        (None, 0, 0.5, 0, 2, 0.7951),
    ],
)
def test_ttcws_judges(ttcw, shared_data, judge, yes, balanced, totals, beaten, advantage):
    rows = ttcw[0]
    lines = unpacked(shared_data / f"ttcw/annotations_{judge}.jsonl.gz").splitlines() if judge else []
    said = {one["id"]: one["response"].lower().startswith("yes") for one in map(json.loads, lines)}
    firsts = list({row["item"]: row for row in rows}.values())
    answers, items = np.array([said.get(row["id"], False) for row in firsts]), [row["item"] for row in rows]
    majority = np.bincount(items, column(rows, "yes")) >= 2
    accuracy = (answers[majority].mean() + 1 - answers[~majority].mean()) / 2
    stories = np.unique([row["story_id"] for row in firsts], return_inverse=True)[1]
    by_story = (np.bincount(stories, one) for one in (answers, majority))
    assert (answers.mean(), accuracy, correlation(*by_story)) == near((yes, balanced, totals))
    test = contest(column(rows, "yes"), items, [str(row["expert_idx"]) for row in rows], labels=True)
    found = test.play(answers, 0.2)
    assert (test.raters, found.beaten, found.advantage) == (11, beaten, near(advantage))
    assert test.best_constant() == 0


def test_ttcw_through_the_command(ttcw, shared_data, lf, api, no_plots):
    """The judge here gives each story its slop score."""
    runs = defaultdict(dict)
    for one in json.loads(unpacked(shared_data / "ttcw/ttcw_short_stories.json.gz")):
        plot, writer = one["story_id"].split("_")
        runs[writer][plot] = [chapter(0 if writer == "NewYorker" else slop_score(one["content"]) / 10)]
    imported(lf, "NewYorker", runs.pop("NewYorker"))
    judged(lf, api, runs)
    rows = [[*story.split("_"), expert, count] for (story, expert), count in ttcw[1].items()]
    path = table("story run rater rating", rows)

    found = agreement(lf, *runs, "--ratings", path)
    readers, score = found["readers"], found["judge"]["score"]
    assert (readers["alpha"], readers["icc"], readers["icc_of_mean"]) == near((0.1373, 0.1395, 0.3273))
    by_writer = np.array([[one["score"], fmean(one["ratings"])] for one in found["texts"]]).reshape(3, 12, 2)
    inside = (by_writer - by_writer.mean(axis=1, keepdims=True)).reshape(36, 2).T
    assert (score["overall_rank"]["value"], spearman(*inside)) == near((-0.41, 0.18), 0.005)
    assert score["within"]["value"] == near(np.corrcoef(inside)[0, 1])

    found = agreement(lf, "runs", "--ratings", path)
    assert (found["readers"]["alpha"], found["readers"]["named"]) == (near(0.6890), 11)
    assert [one["rating"]["value"] / 14 for one in found["ranking"]] == near([0.8472, 0.2996, 0.2778, 0.0873])
    assert found["judge"]["texts"] == 36


@pytest.fixture(scope="module")
def lamp(shared_data):
    """Each item's three texts; and each game's item, rater, winner and loser."""
    texts, games, numbers = {}, [], {}
    for line in map(json.loads, unpacked(shared_data / "lamp-rankings/rankings.jsonl.gz").splitlines()):
        item, versions = line["item"], line["item"]["mapping"]
        number = numbers.setdefault((line["batch"], item["instruction_id"]), len(numbers))
        texts[number] = {versions[f"Response {n}"]: text for n, text in enumerate(item["responses"], 1)}
        order = [versions[line["ranking"][f"rank_{n}"]] for n in (1, 2, 3)]
        games += [(number, line["rater"], *pair) for pair in combinations(order, 2)]
    return texts, games


def test_lamps_strengths(lamp):
    fit = Davidson(LAMP, [Game(a, b, "", 1) for _, _, a, b in lamp[1]], NO_PRIOR).fit()
    assert list(fit.strengths) == near([0.7349, 0.1025, -0.8374])


@pytest.mark.slow
def test_lamp_through_the_command(lamp, lf, api):
    """The judge here prefers the lower slop score, and is never given a rubric."""
    texts, games = lamp
    for name in LAMP:
        imported(lf, name, {n: [f"<{slop_score(own[name])}> {name}"] for n, own in texts.items()})

    def reply(request):
        a, b = (float(part.split("<")[1].split(">")[0]) for part in request.text.split("<text_")[-2:])
        return f"Choice: {'A=B' if a == b else 'A+' if a < b else 'B+'}"

    api.reply = reply
    for pair in combinations(LAMP, 2):
        lf("compare", "--pairwise", *pair, *JUDGE)
    path = table("story rater run other_run preferred", [(*game, game[2]) for game in games])
    found = agreement(lf, *LAMP, "--ratings", path)["pairs"]
    assert (found["readers"]["pairs"], found["readers"]["alpha"]["value"]) == (318, near(0.5294))
    assert [(one["run"], one["wins"]) for one in found["ranking"]] == list(
        zip(LAMP, (216 + 255, 102 + 237, 63 + 81), strict=True)
    )
    strengths = [(one["rating"]["value"] - MEAN) / SCALE for one in found["ranking"]]
    assert strengths == near([0.7349, 0.1025, -0.8374], 0.001)  # The prior pulls them in a little.
    (judge,) = found["judges"]
    assert judge["matches"]["value"] == near((533 + 36 / 2) / 954)
    assert judge["constant_matches"]["value"] == near((216 + 255 + 237) / 954)


@pytest.fixture(scope="module")
def wqrm(shared_data):
    """The records; and for each record and pair of versions, each rater's choice of the first."""
    records = json.loads(unpacked(shared_data / "wqrm/WQRM_annotations.json.gz"))
    choices = {}
    for number, record in enumerate(records):
        ranks = [{name: "MSL".index(one[name][0]) + 1 for name in WQRM} for one in record["annotations"]]
        record["ranks"] = ranks
        for a, b in combinations(WQRM, 2):
            choices[number, a, b] = [1 if rank[a] < rank[b] else -1 for rank in ranks]
    return records, choices


def test_wqrms_strengths_with_and_without_ties(wqrm):
    records, choices = wqrm
    ranks = [rank for record in records for rank in record["ranks"]]
    assert [column(ranks, name).mean() for name in WQRM] == near([2.2179, 2.0357, 1.7464])
    games = [Game(a, b, "", one) for (_, a, b), own in choices.items() for one in own]
    assert list(Counter((game.a, game.b) for game in games if game.reward > 0).values()) == [120, 99, 110]
    assert list(Davidson(WQRM, games, NO_PRIOR).fit().strengths) == near([-0.2981, -0.0489, 0.3469])
    games = [Game(a, b, "", math.trunc(fmean(own))) for (_, a, b), own in choices.items()]
    tally = Counter((game.a, game.b, game.reward) for game in games)
    counts = [tally[*pair, outcome] for pair in combinations(WQRM, 2) for outcome in (1, -1, 0)]
    assert counts == [12, 23, 66, 8, 33, 60, 9, 23, 69]
    fit = Davidson(WQRM, games, NO_PRIOR).fit()
    assert [*fit.strengths, fit.tie, fit.log_likelihood] == near(
        [-0.7294, -0.0607, 0.7901, 4.1410, -258.5454]
    )


@pytest.mark.slow
def test_wqrm_through_the_command(wqrm, lf, api, no_plots):
    """The rubric's first criterion is the reward model's score, and its second is freedom from slop."""
    records, choices = wqrm

    def marked(version):
        return [chapter(version["wqrm_score"], 20 - slop_score(version["candidate"]) / 20)]

    judged(lf, api, {name: {n: marked(one[name]) for n, one in enumerate(records)} for name in WQRM})
    rows = [(*pair, "run" if one > 0 else "other_run") for pair, own in choices.items() for one in own]
    path = table("story run other_run preferred", rows)
    for weights, majority in ((1, 0), [183, 87, 0]), ((0, 1), [141, 120, 9]):
        with open("one.toml", "w") as file:
            file.write(f"story_weight = 0\n[[criteria]]\nname = 'Plot'\nweight = {weights[0]}\n")
            file.write(f"[[criteria]]\nname = 'Voice'\nweight = {weights[1]}\n")
        lf("judge", *WQRM, "--rubric", "one.toml")
        found = agreement(lf, *WQRM, "--ratings", path)["pairs"]
        assert list(found["judges"][0]["majority"].values()) == majority
    assert (found["readers"]["alpha"]["value"], found["readers"]["matches"]["value"]) == near(
        (0.0252, 416 / 780)
    )
