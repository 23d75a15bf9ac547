import pytest

from tests.html.browsing import go, moving, overflow, press, style, tab_to
from tests.html.runs import HOSTILE, REFRAIN, awkward, given, report
from tests.support.server import prose

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("no_plots")]

SHOWN = HOSTILE.replace("\ud83d", "\ufffd")


def test_prose_is_typeset_and_all_else_stays_text(lf, api, visit):
    awkward()
    lf("judge", "odd", "--judge-model", "judge")
    report(lf, "odd")
    page = visit("report.html", "#/odd/1.1/1", width=375)
    text = page.locator(".prose")
    assert text.locator("h3").all_inner_texts() == ["Part 1", "The Wet Ledger"]
    assert "".join(text.locator("p em").all_text_contents()) == "very sure indeed"
    assert text.locator("strong").all_inner_texts() == ["sure"]
    assert text.locator("hr").count() == 1
    literal = f"2*3*4, snake_case_name, a lone * and *this* stay, as do [a link](x.html) and {SHOWN}."
    assert literal in text.inner_text()
    assert "flickered" in text.locator(".kind-slop").all_inner_texts()
    page.get_by_text("Plan", exact=True).click()
    assert page.locator("#reader h1").inner_text() == SHOWN
    assert page.locator("img").count() == 0
    assert page.evaluate("window.hit") is None
    assert overflow(page) == 0

    go(page, "#/odd/3.1/1")
    assert (text.locator("p").count(), text.get_attribute("lang")) == (20, "zh")
    assert text.locator("strong").first.inner_text() == "旧账本"
    for address in ("#/odd/2.1/20", "#/odd/2.1/whole", "#/odd"):
        go(page, address)
        assert page.locator("#missing").is_hidden()
        assert overflow(page) == 0
    for address in ("#/odd/2.1/21", "#/other", "#/%"):
        go(page, address)
        assert page.locator("#missing").is_visible()


def test_a_loop_links_to_its_origin_and_back_returns_to_the_same_place(lf, visit):
    awkward()
    report(lf, "odd")
    page = visit("report.html", "#/odd/1.1/2/loop-1")
    assert page.locator(".target").first.bounding_box()["y"] < 800 < page.evaluate("scrollY")
    assert "no verdict yet" in page.locator(".verdict").inner_text()
    page.evaluate("scrollTo(0, 1000), new Promise(done => addEventListener('scroll', done))")
    moving(page, page.get_by_text("see the other passage").click)
    assert page.url.endswith("/1/origin-1")
    assert "".join(page.locator(".target").all_text_contents())[:20] in REFRAIN[:21]
    moving(page, page.go_back)
    assert page.evaluate("scrollY") == 1000

    go(page, "#/odd/1.1/2")
    assert style(page, ".prose .kind-loop", "backgroundColor") != "rgba(0, 0, 0, 0)"
    page.get_by_label("Loops").uncheck()
    assert style(page, ".prose .kind-loop", "backgroundColor") == "rgba(0, 0, 0, 0)"


def test_the_keyboard_sorts_opens_a_story_and_turns_its_pages(lf, api, visit):
    for name, words in (("a", 90), ("b", 1100), ("c", 200)):
        given(name, {title: [prose(words, title + n) for n in "12"] for title in ("One", "Two")})
        lf("judge", name, "--judge-model", "judge")
    report(lf, "a", "b", "c")
    page = visit("report.html")
    names = page.locator("#overview table").first.locator("tbody th a")
    tab_to(page, "Words")
    page.keyboard.press("Enter")
    assert names.all_inner_texts() == ["b", "c", "a"]
    page.keyboard.press("Space")
    assert names.all_inner_texts() == ["a", "c", "b"]
    assert page.locator("#overview [aria-sort]").first.get_attribute("aria-sort") == "ascending"

    tab_to(page, "a")
    press(page, "Enter")
    tab_to(page, "Read the stories")
    press(page, "Enter")
    for key, end in [("Right", "1.1/2"), ("Left", "1.1/1"), ("Right", "1.1/2"), ("Right", "1.1/whole")]:
        press(page, f"Arrow{key}")
        assert page.url.endswith(f"#/a/{end}")
    moving(page, lambda: page.locator('[data-slot="writers"]').select_option(label="c"))
    assert page.url.endswith("#/c/1.1/whole")
    press(page, "ArrowRight")
    assert page.title() == "Two, Chapter 1 of 2 · c · longform"


def test_the_theme_follows_the_system_until_it_is_switched(lf, visit):
    awkward()
    report(lf, "odd")
    light, dark = (visit("report.html", color_scheme=scheme) for scheme in ("light", "dark"))
    assert style(light, "body", "backgroundColor") != style(dark, "body", "backgroundColor")
    dark.get_by_text("Light theme").click()
    assert style(light, "body", "backgroundColor") == style(dark, "body", "backgroundColor")


def test_the_published_runs_open_on_a_phone_and_lose_no_word(lf, shared_data, visit):
    lf("import", *sorted((shared_data / "eqbench").glob("*.json.gz")))
    runs = [run["run"] for run in lf("list", "--format", "json").json]
    report(lf, *runs)
    page = visit("report.html", width=375)
    assert page.locator("#overview tbody tr").count() == len(runs) == 16
    assert page.locator(".prose").count() == 0
    assert overflow(page) == 0
    for run in runs:
        for address in (f"#/{run}", f"#/{run}/1.1/1"):
            go(page, address)
            assert page.locator("#missing").is_hidden()
            assert overflow(page) == 0
    chapters, changed = page.evaluate(
        """() => {
          const letters = (text) => text.replace(/[^\\p{L}\\p{N}]/gu, "");
          const pages = [...document.querySelectorAll("script[data-story]")]
            .flatMap((story) => JSON.parse(story.textContent).pages).filter((p) => p.text);
          const drawn = (page) => renderProse(page.text, page.highlights).map((b) => b.textContent).join("");
          return [pages.length, pages.filter((page) => letters(drawn(page)) !== letters(page.text)).length];
        }"""
    )
    assert chapters > 1400
    assert changed == 0


def test_a_defect_is_named_where_it_stands_and_stays_text(lf, visit):
    note = '(Word count: 1,000 <img src=x onerror="window.hit=1">)'
    given("noted", {"One": [prose(300, 1), f"😀 {prose(900, 2)}\n\n{note}"]})
    report(lf, "noted")
    page = visit("report.html", "#/noted", width=375)
    assert (
        "off length (no length was asked for)" in page.get_by_text("Not checked:").locator("..").inner_text()
    )
    assert overflow(page) == 0
    moving(page, page.get_by_role("link", name="Story 1.1, chapter 2").click)
    assert "".join(page.locator(".kind-defect.target").all_text_contents()) == note
    assert page.locator(".contents .flawed b").all_inner_texts() == ["2"]
    label = "getComputedStyle(document.querySelector('[data-name]'), '::before').content"
    assert page.evaluate(label) == '"notes to the user"'
    page.locator('[data-shows="defect"]').uncheck()
    assert page.evaluate(label) == "none"
    assert (page.locator("img").count(), overflow(page)) == (0, 0)
