import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest

from longform.ratings import folder as folder_module
from longform.ratings.folder import all_rounds
from longform.ratings.rows import rating_rows
from longform.store.locate import all_runs
from tests.html.runs import HOSTILE
from tests.serve.app import a_round, client, serving, two_runs
from tests.support.shell import wait_until

pytestmark = pytest.mark.usefixtures("lf")
MARK = {"side": 0, "quote": "the lamp", "note": "Good."}


def test_an_owner_starts_a_round_adds_a_reader_and_closes_it():
    two_runs()
    form = {"name": "<b>秋", "kind": "pairs", "run": ["run-0"], "readers": "Ann, Bo", "each": 4, "shared": 2}
    with serving() as http:
        refused = http.post("/rounds", data=form)
        assert refused.status_code == 400 and "Choose from 2" in refused.text and "Ann, Bo" in refused.text
        assert (
            "no run of stories named ../run-1" in http.post("/rounds", data={**form, "run": "../run-1"}).text
        )
        where = http.post("/rounds", data={**form, "run": ["run-0", "run-1"]}).headers["location"]
        http.post(where, data={"readers": "1"})
        links = re.findall(r"/rate/[\w-]+", http.get(where).text)
        assert len(set(links)) == 3

        note = HOSTILE.removesuffix("\ud83d")
        http.put(f"{links[0]}/items/1", json={"choice": "tie", "marks": [{**MARK, "note": note}]})
        page = http.get(where).text
        assert "1 of 12 ratings are in" in page and "&lt;img src=x" in page and "<img" not in page
        assert "<b>秋" not in page and ",Ann," in http.get(f"{where}/ratings.csv").text

        http.post(where, data={"closed": "yes"})
        assert http.put(f"{links[0]}/items/2", json={"choice": "tie"}).status_code == 410
        http.post(where, data={"closed": "no"})
        assert http.get(f"{links[0]}/progress").json() == {"rated": [True, False, False, False]}


def test_nothing_sent_to_a_reader_names_a_model_or_holds_a_score(lf, api):
    for model in "quill-7b", "inkwell-2":
        lf.run("--test-model", model, "--judge-model", "arbiter-9")
    folder, (link,) = a_round(runs=all_runs(Path("runs")))
    with serving() as http:
        item = http.get(f"{link}/items/1")
        replies = [item, *(http.get(link + path) for path in ("", "/progress", "/items/9", "/other"))]
        replies += [http.put(f"{link}/items/1", json={"choice": choice}) for choice in ("first", "7")]
        for path in folder.path.glob("texts/*"):
            path.unlink()
        replies.append(http.get(f"{link}/items/1"))
    sent = "".join(f"{reply.headers}{reply.text}" for reply in replies).lower()
    assert [name for name in ("quill", "inkwell", "arbiter", "_ratings") if name in sent] == []
    assert [set(text) for text in item.json()["texts"]] == [{"premise", "chapter", "chapters", "text"}] * 2
    assert set(item.json()) == {"texts", "answer"}


def test_a_bad_answer_is_refused_and_the_last_good_one_stands():
    _, (link,) = a_round("chapters")
    with serving() as http:
        assert http.put(f"{link}/items/1", json={"choice": "4"}).json() == {"saved": True}
        for bad in (
            {"choice": "first"},
            {"choice": "6"},
            {"choise": "3"},
            {"marks": [{**MARK, "side": 1}]},
            {"marks": [{**MARK, "note": "x" * 2001}]},
            {"marks": [MARK] * 51},
        ):
            assert http.put(f"{link}/items/1", json=bad).status_code == 422, bad
        assert http.put(f"{link}/items/1", content=b"[" * 100_000).status_code == 422
        assert http.put(f"{link}/items/0", json={"choice": "1"}).status_code == 404
        assert http.put(f"{link}/items/1", content=b" " * 1_000_001).status_code == 413
    assert [row.rating for row in rating_rows(Path("runs"))] == [4]


def test_a_rating_that_cannot_be_written_is_not_acknowledged(monkeypatch):
    def full(path, data):
        raise OSError(28, "No space left on device", str(path))

    _, (link,) = a_round()
    monkeypatch.setattr(folder_module, "write_atomic", full)
    with serving() as http:
        reply = http.put(f"{link}/items/1", json={"choice": "first"})
    assert reply.status_code == 503 and "inkwell" not in reply.text


@pytest.mark.slow
def test_twenty_readers_and_a_kill_lose_no_acknowledged_rating(lf):
    _, links = a_round("chapters", readers=20, each=30, shared=10, runs=two_runs(5, 4))
    acknowledged, together = {}, threading.Barrier(20)

    def rate(url, link):
        with client(url) as http:
            together.wait()
            try:
                rated = http.get(f"{link}/progress").json()["rated"]
                for index in (index for index, done in enumerate(rated) if not done):
                    answer = {"choice": str(index % 5 + 1), "marks": [{**MARK, "note": f"{link} {index}"}]}
                    http.put(f"{link}/items/{index + 1}", json=answer).raise_for_status()
                    acknowledged[link, index] = answer
            except httpx2.TransportError:
                return

    def stored():
        (folder,) = all_rounds(Path("runs"))
        return {
            (f"/rate/{reader.token}", index): answer.model_dump(mode="json")
            for reader in folder.readers()
            for index, answer in enumerate(folder.answers(reader))
            if answer.choice
        }

    for kill_after in 150, None:
        app = lf.start("view", "--port", 0)
        url = app.stdout.readline().strip()
        with ThreadPoolExecutor(20) as pool:
            readers = [pool.submit(rate, url, link) for link in links]
            if kill_after:
                wait_until(lambda: len(acknowledged) >= kill_after)  # noqa: B023
                app.kill()
        assert [reader.result() for reader in readers] == [None] * 20
        on_disk = stored()
        assert {place: on_disk.get(place) for place in acknowledged} == acknowledged
        assert (len(on_disk) < 600) == bool(kill_after)
