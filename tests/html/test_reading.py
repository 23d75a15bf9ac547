"""A reader's ordinary jobs, done in Chromium in the offline file and in the app alike."""

import asyncio
import contextlib
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.html.browsing import choose, focused, go, moving, on_screen, overflow, press, reload, tab_to
from tests.html.runs import given, habitual, marking, report
from tests.serve.app import serving
from tests.support.server import is_judging, prose

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("no_plots")]


@pytest.fixture
def app():
    """The app's address. It outlives the browser, whose page would else log that it is gone."""
    with contextlib.ExitStack() as stack:
        yield lambda: str(stack.enter_context(serving()).base_url.join("/"))


@pytest.fixture(params=["file", "app"])
def read(request, lf, api, app, visit):
    api.reply = marking
    for name, seed, words in ("good", 0, 700), ("poor", 10, 1100):
        habitual(name, seed=seed, words=words)
        lf("judge", name, "--judge-model", "judge")
    if request.param == "app":
        return partial(visit, app())
    report(lf, "good", "poor")
    return partial(visit, "report.html")


def target(page):
    return "".join(page.locator(".target").all_text_contents())


def how_far(page):
    return page.locator(".prose").first.evaluate(
        "node => -node.getBoundingClientRect().top / node.offsetHeight"
    )


def test_at_a_desk(lf, read):
    good, _ = lf("report", "good", "--baseline", "poor", "--format", "json").json
    page = read()
    moving(page, lambda: page.get_by_label("Which runs are better than").select_option(label="poor"))
    assert good["baseline"]["verdict"] == "better"
    assert "1 run is better than poor: good." in page.locator("#against").inner_text()
    assert f"{good['baseline']['difference']:+.1f}" in page.locator("#against tbody").inner_text()

    # A chart, a heat map and a finding each lead to the worst chapter, and from there to the next.
    go(page, "#/good")
    run = page.locator('.view[data-run="good"]')
    for link in (
        run.locator(".chart a").nth(1),
        run.locator(".heat td a").nth(1),
        run.locator(".example a").first,
    ):
        moving(page, link.click)
        assert page.locator(".prose").inner_text().endswith("Number 4 is good’s.")
        moving(page, page.go_back)
    moving(page, run.get_by_text("Read all its chapters, worst first").click)
    moving(page, page.get_by_text("Next worst").click)
    assert page.locator(".prose").inner_text().endswith("Number 2 is good’s.")
    assert page.locator(".trail").inner_text().startswith("2 of 6, worst first by score")
    assert "0–20, lower is better" in page.locator(".marks.flaws caption").inner_text()
    assert "Forced Poetry" in page.locator(".marks.flaws").inner_text()

    # An entry of the slop profile leads to as many uses as it counts, and each of those to the words.
    go(page, "#/good")
    entry = run.get_by_role("link", name="voice barely above a whisper 12")
    moving(page, entry.click)
    assert page.locator(".hits mark").all_inner_texts() == ["voice barely above a whisper"] * 12
    moving(page, page.locator(".hits a").nth(3).click)
    assert (target(page), on_screen(page.locator(".target"))) == ("voice barely above a whisper", True)
    moving(page, page.locator('.prose [data-entry="shimmered"]').first.click)
    assert page.locator(".hits li").count() == 12

    # Another writer takes over, or stands beside this one, at the same point of the chapter.
    go(page, "#/good/1.1/2")
    page.evaluate("scrollTo(0, 1100)")
    before = how_far(page)
    choose(page, "writers", "poor")
    assert page.url.endswith("#/poor/1.1/2") and how_far(page) == pytest.approx(before, abs=0.01)
    choose(page, "beside", "good")
    left, right = (one.bounding_box() for one in page.locator(".prose").all())
    assert left["x"] + left["width"] < right["x"] and how_far(page) == pytest.approx(before, abs=0.01)
    press(page, "ArrowRight")
    assert [text[-19:] for text in page.locator(".prose").all_inner_texts()] == [
        "Number 2 is poor’s.",
        "Number 2 is good’s.",
    ]


def test_on_a_phone_and_by_keyboard(read):
    page = read("#/good/2.1/2", width=375)
    assert page.title() == "Two, Chapter 2 of 3 · good · longform" and on_screen(page.locator(".prose h3"))
    page.evaluate("scrollTo(0, 1500)")
    page.get_by_role("button", name="Verdict").click()
    assert on_screen(page.locator(".verdict .figure")) and page.evaluate("scrollY") == 1500
    assert page.locator(".tools .picker").evaluate_all(
        "all => all.every(n => n.scrollWidth <= n.clientWidth)"
    )
    page.keyboard.press("Escape")
    assert page.locator(".verdict").is_hidden() and focused(page).startswith("Verdict")
    reload(page)
    assert page.evaluate("scrollY") == 1500 and focused(page).startswith("Verdict")
    choose(page, "beside", "poor")
    assert overflow(page) == 0

    page.keyboard.press("/")
    page.keyboard.type("NUMBER 5 is poor's")
    press(page, "Enter")
    tab_to(page, "Two, chapter 3")
    press(page, "Enter")
    assert (target(page), on_screen(page.locator(".target"))) == ("Number 5 is poor’s", True)

    go(page, "#/")
    names = page.locator("#overview table").first.locator("tbody th a")
    tab_to(page, "Words")
    page.keyboard.press("Enter")
    assert page.locator("#overview .frame").first.evaluate("node => node.scrollLeft") > 300
    assert names.all_inner_texts() == ["poor", "good"] and on_screen(names) and overflow(page) == 0
    tab_to(page, "poor")
    press(page, "Enter")
    tab_to(page, "Chapter 1:")
    page.keyboard.press("ArrowRight")
    where = page.evaluate("scrollY")
    press(page, "Enter")
    assert page.url.endswith("#/poor/2.1/2?by=score&among=2-2")
    moving(page, page.go_back)
    assert page.evaluate("scrollY") == where > 0 and focused(page).startswith("Chapter 2:")
    moving(page, page.go_back)
    reload(page)
    assert names.all_inner_texts() == ["poor", "good"] and focused(page) == "poor"


def test_a_link_into_a_file_that_is_still_loading_shows_no_other_page(lf, visit):
    for name in "first", "last":
        given(name, {"One": [prose(50, name)]})
    start, tag, rest = report(lf, "first", "last").encode().rpartition(b'<script type="application/json"')
    arrives = threading.Event()

    class Slowly(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(start)
            if "held" in self.path:
                arrives.wait(60)
            self.wfile.write(tag + rest)

    with HTTPServer(("127.0.0.1", 0), Slowly) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = visit(url := f"http://127.0.0.1:{server.server_port}/")
        page.goto(f"{url}held#/last/1.1/1", wait_until="commit")
        page.locator("#overview").wait_for(state="attached")
        page.locator("#loading").wait_for()
        assert page.locator(".view:visible").count() == 0
        arrives.set()
        assert page.locator(".prose").inner_text().endswith(prose(50, "last")[-20:])
        server.shutdown()


def test_the_app_follows_a_run_as_it_goes(lf, api, app, visit):
    """The writer's first reply breaks off, and it is held up after its first chapter."""
    from playwright.sync_api import expect

    allowed, failed = [7], []

    async def delay(request):
        while not is_judging(request) and api.calls["writer"] > allowed[0]:
            await asyncio.sleep(0.02)
        return 0

    api.delay = delay
    api.fault = lambda request: None if failed else failed.append(1) or "drop_midway"
    given("older", {"One": [prose(50)]})
    page = visit(app())
    flags = (
        "--limit",
        1,
        "--chapters",
        3,
        "--chapter-words",
        60,
        "--test-price",
        "100,100",
        "--judge-price",
        "1,1",
    )
    running = lf.start("run", "--test-model", "writer", "--judge-model", "judge", *flags)
    panel, wait = page.locator(".working"), {"timeout": 90_000}
    expect(panel).to_contain_text("Chapters1 of 3", **wait)
    assert "1 writer failure so far" in panel.inner_text() and "$0." in panel.inner_text()
    moving(page, panel.get_by_role("link", name="story 1.1, chapter 1").click)
    assert page.locator(".contents .unwritten").count() == 2
    allowed[0] = 99
    expect(page.locator(".contents a")).to_have_count(4, **wait)
    assert page.locator(".contents .unwritten").count() == 0
    assert running.wait(90) == 0
    go(page, "#/")
    expect(panel).to_have_count(0, **wait)
    expect(page.locator("#overview")).to_contain_text("1/1", **wait)
