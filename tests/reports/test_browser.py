"""The pages in Chromium, offline, with hostile names and speech."""

import shutil
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from teamlens.course.judgment import Comparison, Judgment
from teamlens.pipeline import Course
from tests.support.by_hand import flag
from tests.support.review import INSULT, calm, rude, stock

pytestmark = pytest.mark.shared

TEAM = '</title></text></svg><img src=x onerror="alert(1)"> #?%20'
PEOPLE = ('"><script>alert(2)</script>', "{{ 7*7 }} \u202e../x", "W" * 150)
SPEECH = (
    "Only a fool would write </blockquote><iframe src='x.html'></iframe><style>*{display:none}</style> &amp; so on."
)
A4_LESS_MARGINS = 680
A4_HEIGHT = 1000
PHONE = 320
POINTS_IN_A_PIXEL = 0.75
BOXES = "(selector => [...document.querySelectorAll(selector)].map(one => one.getBoundingClientRect().toJSON()))"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    rows = [(who, SPEECH if text == INSULT else text, *shown) for who, text, *shown in rude(PEOPLE)]
    teams = {TEAM: [calm(PEOPLE), None, rows], "Plain": [calm()] * 12, "Late": [None]}
    folder = stock(tmp_path_factory.mktemp("course"), teams, level="both")
    with Course(flag(folder, TEAM, "week3", 10)) as course:
        course.note(TEAM, SPEECH, student=PEOPLE[0])
        course.assign([SPEECH])
        course.approve(course.store.feedback.all("Plain")[0].id)
        view = Comparison(
            dimension="sentiment", classifier="low", llm="high", lines=[10], verdict="disagree", why=SPEECH
        )
        judgment = Judgment(model=TEAM, fingerprint="", comparisons=[view], tone=SPEECH)
        course.store.meetings.save_judgment(TEAM, "week3", judgment)
        item = course.store.feedback.all(TEAM)[0]
        course.approve(course.store.feedback.edit(item, SPEECH, "me").id)
        return course.report()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert path, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def tab(browser):
    # With the pages' own policy switched off, the escaping has to hold alone.
    with browser.new_context(offline=True, bypass_csp=True) as context:
        yield context.new_page()


def pages(written):
    return [Path(name) for name in written.summary["files"] if name.endswith(".html")]


def test_every_page_is_inert_and_self_contained(written, tab):
    events, requests = [], []
    for name in ("dialog", "pageerror", "console"):
        tab.on(name, lambda event: events.append(event))
    tab.on("request", lambda request: requests.append(request.url))
    assert len(pages(written)) == 1 + 3 + 14 + 7 + 6  # class, teams, meetings, students, and the students' own
    for path in pages(written):
        tab.goto(path.as_uri())
        assert tab.locator("script, img, iframe, link, body style, [onerror]").count() == 0, path
        assert tab.locator("h1").is_visible()
        for link in map(urlsplit, set(tab.eval_on_selector_all("a", "links => links.map(link => link.href)"))):
            target = Path(url2pathname(link.path)).read_bytes()
            assert not link.fragment or f'id="{link.fragment}"'.encode() in target, link
    assert (events, len(requests)) == ([], len(pages(written)))


def test_hostile_words_are_shown_as_they_were_said(written, tab):
    tab.goto(written.index.as_uri())
    tab.get_by_role("link", name=TEAM).first.click()
    assert tab.locator("h1").inner_text() == TEAM
    assert SPEECH in tab.locator("blockquote", has_text="Only a fool").first.inner_text()
    assert tab.locator("svg.trend circle").first.bounding_box()["width"] > 2
    tab.get_by_role("link", name=PEOPLE[0]).first.click()
    tab.wait_for_url("**/student_*")
    assert tab.locator("h1").inner_text() == PEOPLE[0]
    tab.goto(next(path for path in written.student_pages if "Plain" not in path.name).as_uri())
    assert tab.locator(".message p").inner_text() == SPEECH


@pytest.mark.parametrize(("media", "width"), [("print", A4_LESS_MARGINS), ("screen", PHONE)])
def test_nothing_runs_off_the_paper_or_a_phone(written, tab, media, width):
    tab.emulate_media(media=media)
    tab.set_viewport_size({"width": width, "height": 900})
    for path in pages(written):
        tab.goto(path.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, path.name
        assert tab.evaluate(f"{BOXES}('body *').filter(box => box.right > {width} + 1).length") == 0, path.name


@pytest.mark.parametrize(("media", "width"), [("print", A4_LESS_MARGINS), ("screen", PHONE)])
def test_twelve_weeks_of_chart_labels_are_legible_and_do_not_touch(written, tab, media, width):
    tab.emulate_media(media=media)
    tab.set_viewport_size({"width": width, "height": 900})
    tab.goto(next(path for path in pages(written) if path.name.startswith("team_Plain")).as_uri())
    chart = "figure:first-child svg.trend"
    labels = sorted(tab.evaluate(f"{BOXES}('{chart} .axis')"), key=lambda box: box["left"])
    assert len(labels) >= 3
    assert all(one["right"] < other["left"] for one, other in pairwise(labels))
    scale = tab.locator(chart).bounding_box()["width"] / 300
    assert 12 * scale * POINTS_IN_A_PIXEL >= 8


def test_a_claim_opens_its_line_in_the_whole_transcript(written, tab):
    tab.goto(written.index.as_uri())
    tab.locator(".flagged cite a").click()
    tab.wait_for_url("**/meeting_*")
    line = tab.locator(".transcript :target")
    assert SPEECH in line.inner_text()
    assert tab.locator(".transcript p").count() == 45
    assert 0 < line.bounding_box()["y"] < tab.viewport_size["height"]


def test_a_teams_glance_and_last_step_are_on_the_first_printed_page(written, tab):
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": A4_LESS_MARGINS, "height": 900})
    tab.goto(next(path for path in pages(written) if path.name.startswith("team_Plain")).as_uri())
    assert tab.locator("#step").bounding_box()["y"] < A4_HEIGHT
    assert tab.pdf(format="A4").count(b"/Type /Page\n") <= 4
