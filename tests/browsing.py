"""A real Chromium that records every error and every request that would leave the machine."""

import os
import shutil
from contextlib import contextmanager, nullcontext
from urllib.parse import urlparse

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)

DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 800}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def microphone(wav):
    """The flags that make a WAV file, played in a loop, the browser's microphone."""
    return [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={wav}",
    ]


@contextmanager
def _watched_page(browser, viewport):
    with browser.new_context(viewport=viewport) as context:
        page = context.new_page()
        page.problems = problems = []

        def block(route):
            problems.append(f"outside request: {route.request.url}")
            route.abort()

        page.route(lambda url: urlparse(url).hostname not in (None, "127.0.0.1"), block)
        page.on("pageerror", lambda error: problems.append(f"error: {error}"))
        page.on("console", lambda said: said.type == "error" and problems.append(f"{said.text} at {said.location}"))
        page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        yield page


@contextmanager
def chromium_pages():
    """What opens a page with `problems`: its errors, its dialogs and its outside requests, which are not sent."""
    names = (os.environ.get("CHROMIUM", ""), "google-chrome", "chromium", "chromium-browser")
    executable = next(filter(None, map(shutil.which, names)), None)
    assert executable, "Chromium was not found. Run `make chromium`, or name it in CHROMIUM."

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=QUIET) as shared:

        @contextmanager
        def open_page(viewport=DESKTOP, flags=()):
            own = flags and playwright.chromium.launch(executable_path=executable, args=[*QUIET, *flags])
            with own or nullcontext(shared) as browser, _watched_page(browser, viewport) as page:
                yield page

        yield open_page


def point_at(plot, x, y):
    """Moves the mouse to a place on a plot, given in its axes' own values."""
    plot.scroll_into_view_if_needed()
    left, top = plot.evaluate(
        """(plot, [x, y]) => {
            const {xaxis, yaxis} = plot._fullLayout, box = plot.querySelector(".main-svg").getBoundingClientRect();
            return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)];
        }""",
        [x, y],
    )
    plot.page.mouse.move(left, top)
    plot.locator(".hovertext").first.wait_for()
    return left, top


def click_at(plot, x, y):
    plot.page.mouse.click(*point_at(plot, x, y))


def seconds_of(audio):
    """The length of an <audio> element's sound, once the browser has decoded enough to play it."""
    return audio.evaluate(
        """audio => new Promise((done, fail) => {
            audio.oncanplay = () => done(audio.duration);
            audio.onerror = () => fail(audio.error.message);
            audio.preload = "auto";
            audio.load();
        })"""
    )


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
