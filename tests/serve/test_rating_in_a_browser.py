import contextlib
import shutil
from pathlib import Path

import pytest

from longform.ratings.records import Answer, Mark
from longform.ratings.rows import rating_rows
from tests.html.conftest import NO_LOOKUPS
from tests.html.runs import OPENING, given
from tests.serve.app import a_round, serving, two_runs

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("lf")]
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
SETTLE_MS = 520


@contextlib.contextmanager
def browsing(path, **settings):
    faults = []
    with serving() as http, playwright.sync_playwright() as driver:
        flags = [f"{NO_LOOKUPS}, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(**settings)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        page.goto(str(http.base_url.join(path)))
        yield page
        browser.close()
    assert faults == []


def on_item(page, count):
    expect(page.locator("#count")).to_have_text(count)
    page.wait_for_timeout(SETTLE_MS)


def is_save(response):
    return response.request.method == "PUT"


def test_an_owner_starts_a_round_and_a_reader_rates_pairs_on_a_phone():
    two_runs(words=400)
    with browsing("/rounds", **PHONE) as page:
        page.get_by_label("Readers do not see it").fill("Autumn")
        for run in "run-0", "run-1":
            page.get_by_label(run).check()
        page.get_by_label("Items for each reader").fill("2")
        page.get_by_label("How many of those").fill("1")
        page.get_by_role("button", name="Draw the items").tap()
        page.goto(page.locator(".link").first.inner_text())
        on_item(page, "1 of 2")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for button in page.locator("#controls button").all():
            expect(button).to_be_in_viewport(ratio=1)

        paragraph = page.locator("[data-side='1'] p").nth(1)
        paragraph.tap()
        quote = paragraph.inner_text()
        page.get_by_role("button", name="Add a note").tap()
        page.get_by_label("Your note").fill("Lost me here")
        with page.expect_response(is_save):
            page.get_by_role("button", name="Save the note").tap()
        page.reload()
        expect(page.locator(".said")).to_have_text("Lost me here")
        on_item(page, "1 of 2")

        page.context.set_offline(True)
        page.get_by_role("button", name="A", exact=True).tap()
        expect(page.get_by_role("alert")).to_contain_text("Not saved")
        expect(page.locator("#count")).to_have_text("1 of 2")
        page.context.set_offline(False)
        page.get_by_role("button", name="Try again").tap()
        on_item(page, "2 of 2")
        page.reload()
        on_item(page, "2 of 2")
        page.get_by_role("button", name="B", exact=True).tap()
        expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    first, second = rating_rows(Path("runs"))
    assert (first.preferred, second.preferred) == ("run", "other_run")
    assert first.notes == f"{first.other_run}: “{quote}” Lost me here"


def test_a_reader_rates_marks_and_undoes_by_keyboard_and_text_stays_text():
    _, (link,) = a_round("chapters", each=2, runs=[given("odd-1", {"<i>T": [OPENING, OPENING]})])
    with browsing(link) as page:
        on_item(page, "1 of 2")
        expect(page.locator(".text")).to_contain_text("<img src=x")
        for key in "Tab", "Tab", "Tab", "j", "m":
            page.keyboard.press(key)
        page.keyboard.type("<img src=x> 5 u")
        page.keyboard.press("Tab")
        with page.expect_response(is_save):
            page.keyboard.press("Enter")
        expect(page.locator(".said")).to_have_text("<img src=x> 5 u")
        assert page.locator("img").count() == 0
        marked = page.evaluate("[...CSS.highlights.get('marked')].map(String)")
        assert marked == ["😀😀 𠮷 She was very sure indeed, and the lamp flickered."]

        on_item(page, "1 of 2")
        page.keyboard.press("2")
        on_item(page, "2 of 2")
        page.keyboard.press("u")
        on_item(page, "1 of 2")
        expect(page.locator("[aria-pressed=true]")).to_contain_text("Weak")
        assert rating_rows(Path("runs")) == []
        page.keyboard.press("5")
        on_item(page, "2 of 2")
    assert [(row.rating, row.notes) for row in rating_rows(Path("runs"))] == [
        (5, f"“{marked[0]}” <img src=x> 5 u")
    ]


def test_a_page_that_was_left_open_loses_nothing_that_was_said_elsewhere():
    folder, (link,) = a_round("chapters", each=3)
    (reader,) = folder.readers()

    def said(index):
        answer = folder.answer(reader, index)
        return answer.choice, [mark.note for mark in answer.marks]

    with browsing(link) as page:
        on_item(page, "1 of 3")
        for index in 0, 1:
            marks = (Mark(side=0, quote="the", note="On my phone"),)
            folder.save_answer(reader, index, Answer(choice="4", marks=marks))
        page.locator(".text p").first.click()
        page.keyboard.press("m")
        page.get_by_label("Your note").fill("At my desk")
        with page.expect_response(is_save):
            page.get_by_role("button", name="Save the note").click()
        assert said(0) == ("4", ["On my phone", "At my desk"])

        page.wait_for_function("() => !busy")
        page.get_by_role("button", name="Remove the note").click()
        page.wait_for_function("() => !busy")
        page.keyboard.press("2")
        on_item(page, "3 of 3")
    assert [said(0), said(1)] == [("2", ["On my phone"]), ("4", ["On my phone"])]
