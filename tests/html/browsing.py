"""What a reader does in a browser."""

import pytest

from tests.html.conftest import DRAWN


def moving(page, action):
    """Do something that changes the address, and wait until the page has followed."""
    page.evaluate("() => { window.moved = new Promise(done => addEventListener('hashchange', done)) }")
    action()
    page.evaluate("moved.then(() => {})")
    page.wait_for_selector(DRAWN)


def go(page, address):
    moving(page, lambda: page.evaluate("address => location.hash = address", address))


def press(page, key):
    moving(page, lambda: page.keyboard.press(key))


def choose(page, picker, label):
    moving(page, lambda: page.locator(f'[data-slot="{picker}"]').select_option(label=label))


def reload(page):
    page.reload()
    page.wait_for_selector(DRAWN)


def focused(page):
    return page.evaluate("document.activeElement.textContent.trim()")


def tab_to(page, text):
    for _ in range(80):
        page.keyboard.press("Tab")
        if focused(page).startswith(text):
            return
    pytest.fail(f"The keyboard cannot reach {text}")


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def style(page, selector, name):
    return page.locator(selector).first.evaluate("(node, name) => getComputedStyle(node)[name]", name)


def on_screen(locator):
    return locator.first.evaluate(
        """(node) => {
          const { x, y, width, height } = node.getClientRects()[0];
          return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )
