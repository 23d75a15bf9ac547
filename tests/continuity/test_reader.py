import re

import pytest

from tests.continuity.tides import JUDGE, STORY, honest, import_tides
from tests.html.conftest import visit  # noqa: F401 (a fixture)
from tests.html.runs import report, stories_in


def test_each_link_leads_to_its_marked_passage(lf, api):
    api.reply = honest
    import_tides(lf)
    lf("check", "tides", *JUDGE)
    page = report(lf, "tides")
    assert "<b>Grey</b>" not in page
    pages = stories_in(page)[0]["pages"]
    marked = []
    for chapter, anchor in re.findall(r'<blockquote><a href="#/tides/1\.1/(\d)/([\w-]+)"', page):
        (found,) = (one for one in pages[int(chapter) - 1]["highlights"] if one.get("anchor") == anchor)
        marked.append(STORY[int(chapter) - 1][found["start"] : found["end"]])
    assert marked[:2] == ["had grey eyes", "shut his brown eyes"]
    assert ["Greythorpe" in text for text in marked[2:]] == [False, True]


def test_an_unchecked_run_shows_drifts_and_no_rate(lf):
    import_tides(lf)
    page = report(lf, "tides")
    assert "becomes Greythorpe" in page
    assert "per 10,000" not in page


@pytest.mark.browser
def test_a_finding_is_followed_in_chromium(lf, api, visit):  # noqa: F811
    api.reply = honest
    import_tides(lf)
    lf("check", "tides", *JUDGE)
    report(lf, "tides")
    page = visit("report.html", width=390)
    assert page.evaluate("document.documentElement.scrollWidth - innerWidth") == 0
    page.locator(".findings blockquote a").first.click()
    page.locator("mark.target").first.wait_for()
    assert "".join(page.locator("mark.target").all_text_contents()) == "had grey eyes"
    page.locator(".passages li", has_text="Appearance").get_by_text("see the other passage").click()
    page.get_by_text("Chapter 2 of 2", exact=True).first.wait_for()
    page.locator("mark.target", has_text="brown").wait_for()
    assert "".join(page.locator("mark.target").all_text_contents()) == "shut his brown eyes"
