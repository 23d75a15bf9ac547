"""The app's reading routes."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from tests.bench import made_up
from tests.bench.samples import bench
from tests.html.runs import given, habitual, marking, words_in
from tests.serve.app import serving
from tests.support.server import prose

pytestmark = pytest.mark.usefixtures("no_plots")


def get(http, route, status=200, **query):
    response = http.get(f"/api/{route}", params=query)
    assert response.status_code == status, response.text
    return response.json() if status == 200 else response.text


def small(name, text="rain", **where):
    return given(name, {"One": [f"{prose(40, name)} {text}"]}, **where)


def test_the_app_gives_reports_answers_pays_nothing_and_needs_no_reading_after_a_restart(
    lf, api, monkeypatch
):
    api.reply = marking
    for name in "good", "poor":
        habitual(name, words=60)
        lf("judge", name, "--judge-model", "judge")
    good, _ = lf("report", "good", "--baseline", "poor", "--format", "json").json
    paid, files = len(api.requests), {path: path.stat().st_mtime_ns for path in Path("runs").rglob("*")}
    with serving() as http:
        assert "Number 4" not in http.get("/").text
        overview = get(http, "overview")
        assert f"good {good['score']:.1f}" in words_in(overview)
        against = words_in(get(http, "baseline", name="poor"))
        assert f"good {good['baseline']['verdict']} {good['baseline']['difference']:+.1f}" in against
        assert "rank 1 of 2" in get(http, "run", name="good")
        assert "Number" not in json.dumps(get(http, "story", run="good", story="2.1"))
        chapter = get(http, "page", run="good", story="2.1", page="2")
        assert chapter["text"].endswith("Number 4 is good’s.")
    assert (paid, files) == (len(api.requests), {p: p.stat().st_mtime_ns for p in Path("runs").rglob("*")})

    monkeypatch.setattr("longform.stories.judged.load_stories", None)
    with serving() as http:
        assert get(http, "overview") == overview
        assert get(http, "page", run="good", story="2.1", page="2") == chapter
        assert words_in(get(http, "baseline", name="poor")) == against


def test_a_run_that_changes_is_read_again(lf):
    small("one")
    time.sleep(0.03)  # Or nothing would be cached.
    with serving() as http:
        state = get(http, "status")["state"]
        assert get(http, "search", search="rain")["counts"] == [["one", 1]]
        assert get(http, "status")["state"] == state
        small("one", "snow")
        assert get(http, "status")["state"] != state
        assert get(http, "search", search="rain")["counts"] == []
        shutil.rmtree("runs/one")
        assert "There is no run here yet" in get(http, "overview")


def test_a_run_that_cannot_be_read_or_leads_outside_is_left_out_alone(lf):
    for name in "sound", "torn", "newer", "odd", "linked", "piped", "vast":
        small(name)
    small("secret", "password", runs_dir="elsewhere")
    Path("runs/torn/run.json").write_text("{")
    for name, change in (
        ("newer", {"format": 99}),
        ("odd", {"pipeline": {"x": 1}}),
        ("vast", {"iterations": 10**9}),
    ):
        path = Path("runs", name, "run.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | change))
    Path("runs/away").symlink_to(Path("elsewhere/secret").resolve())
    Path("runs/linked/texts/1.1.json").unlink()
    Path("runs/linked/texts/1.1.json").symlink_to(Path("elsewhere/secret/texts/1.1.json").resolve())
    os.mkfifo("runs/piped/texts/2.1.json")
    with serving() as http:
        overview = words_in(get(http, "overview"))
        assert all(
            f"{name} cannot be read" in overview
            for name in ("torn", "newer", "odd", "linked", "piped", "vast")
        )
        assert "Upgrade longform" in overview and "sound cannot" not in overview
        assert get(http, "page", run="sound", story="1.1", page="1")["text"].endswith("rain")
        assert get(http, "search", search="password")["hits"] == []
        assert "not a plain file" in get(http, "story", 422, run="linked", story="1.1")
        for name in "away", "secret", "../elsewhere/secret", str(Path("elsewhere/secret").resolve()), "":
            get(http, "story", 404, run=name, story="1.1")
        assert (
            http.post("/api/overview", headers={"Origin": str(http.base_url).rstrip("/")}).status_code == 405
        )


def test_search_ignores_case_emphasis_and_quotation_marks_and_is_bounded(lf):
    given("one", {"A": ["It’s *very*\n**late** (a+b).", "她把旧账本放在桌上。", "ha " * 700]})
    with serving() as http:
        for query, chapter in ("IT'S VERY LATE", 1), ("(a+b)", 1), ("账本", 2):
            assert [hit["chapter"] for hit in get(http, "search", search=query)["hits"]] == [chapter]
        assert get(http, "search", search="* *")["hits"] == get(http, "search", search="a.b")["hits"] == []
        many = get(http, "search", search="ha")
        assert (many["counts"], len(many["hits"])) == ([["one", 700]], 500)
        assert "200 characters" in get(http, "search", 400, search="x" * 201)


def test_a_models_page_has_each_result_on_its_own_scale(lf, api, monkeypatch):
    monkeypatch.setattr("longform.bench.plot.plot_results", lambda *args: None)
    api.reply = made_up.reply
    flags = "--test-model", "good", "--judge-model", "judge", "--limit", 2
    results = [bench(lf, name, made_up.task_file(name), *flags) for name in ("constory", "longwrite-ruler")]
    small("stories", model="good")
    lf("report", "runs", "--output", "report.html")
    with serving() as http:
        served = words_in(get(http, "model", name="good"))
        assert results[0]["title"] in get(http, "overview")
    assert served in words_in(Path("report.html").read_text("utf-8"))
    assert all(one["title"] in served for one in results) and f"{results[0]['score']:.2f}" in served
    assert all(
        words in served for words in ("lower is better", "Long stories in English", "no overall score")
    )
