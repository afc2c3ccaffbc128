"""Finding the bug, hints one at a time, and the ticks on the map."""

import os
import re

import pytest
from playwright.sync_api import expect

from browser import screen
from exercises.lessons import FILES
from support import Project, hosting

TELLING = ("No gain", "gain matters", "The last is then", "bug-1", "culprit")


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("practice"))
    project.lessons(FILES)
    cache = {"LAYERNOTES_CACHE": str(project.root / "cache")}
    project.shell("layernotes", "build", "models", env=os.environ | cache)
    with hosting(project.site) as url:
        yield url


@pytest.mark.parametrize("size", [screen.LAPTOP, screen.PHONE])
def test_a_bug_is_found_by_keyboard_and_is_not_given_away(visit, notes, size):
    page = visit(f"{notes}lessons/find-the-bug/?puzzle=norm:1", *size)
    card = page.locator(".ln-puzzle")
    expect(card).to_contain_text("The outputs are all too small.")
    expect(card.locator(".ln-side svg")).to_have_count(2)
    shown = card.inner_html() + page.title() + page.url
    assert [each for each in TELLING if each in shown.replace("bug-1--", "")] == []
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]
    screen.check_it_is_accessible(page, "slate", size, is_quick=True)

    assert card.get_by_role("radio").count() >= 6
    card.get_by_role("radio", name="scaled = x / rms(x)").press("Space")
    page.keyboard.press("Enter")
    expect(card.get_by_role("status")).to_contain_text("as it should be")
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(card.locator(".ln-answer")).to_be_focused()
    expect(card.locator(".ln-answer")).to_contain_text("That is the line.No gain")
    expect(card.locator(".ln-culprit")).to_have_text("return scaled")
    expect(page.locator(".ln-deal")).to_contain_text("1 of 4 found")
    screen.check_it_is_accessible(page, "default", size, is_quick=True)
    card.get_by_role("link", name="See this bug in its lesson").press("Enter")
    expect(page.locator("#bug-1 .ln-diff")).to_be_visible()


def test_it_deals_each_bug_of_a_chapter_before_any_again(visit, notes):
    page = visit(f"{notes}lessons/find-the-bug/?chapter=first-steps&puzzle=nonsense")
    expect(page.get_by_role("combobox").locator(":checked")).to_have_text(
        "First <steps>"
    )
    card, dealt = page.locator(".ln-puzzle"), set()
    for _ in range(3):
        card.get_by_role("button", name="Show me").click()
        dealt.add(card.locator(".ln-answer > b").inner_text())
        card.get_by_role("button", name="Another bug").click()
        expect(card.locator(".ln-answer")).to_have_count(0)
    assert dealt == {"No gain", "Multiplied by the size", "Wrong axis"}
    expect(page.locator(".ln-deal")).to_contain_text("0 of 3 found")
    page.get_by_role("combobox").select_option("later")
    expect(card).to_contain_text("The newest row comes first.")


def test_hints_open_one_at_a_time(visit, notes):
    exercise = visit(f"{notes}lessons/norm/").locator("#exercise-scale")
    expect(exercise.get_by_text("Hint 2 of 2")).to_be_hidden()
    exercise.get_by_text("Hint 1 of 2").click()
    expect(exercise.get_by_text("Then multiply.", exact=True)).to_be_hidden()
    exercise.get_by_text("Hint 2 of 2").click()
    expect(exercise.get_by_text("Then multiply.", exact=True)).to_be_visible()
    expect(exercise.get_by_text("Divide, and only then")).to_be_hidden()


@pytest.mark.parametrize("has_storage", [True, False])
def test_what_was_read_and_answered_is_ticked_on_the_map(browser, notes, has_storage):
    page, errors = browser.new_page(viewport={"width": 800, "height": 500}), []
    page.on("pageerror", errors.append)
    if not has_storage:
        page.add_init_script("Storage.prototype.setItem = () => { throw new Error() }")
    page.goto(f"{notes}lessons/norm/")
    page.goto(notes)
    expect(page.locator(".ln-tick")).to_have_count(0)
    page.locator(".ln-tiles a").first.click()
    page.get_by_text("Why?").click()
    page.get_by_role("checkbox", name="I got this right").check()
    page.go_back()
    ticks = ["✓ Read · 1 of 2 answered"] * has_storage
    expect(page.locator(".ln-tick")).to_have_text(ticks)
    if has_storage:
        expect(page.locator(".ln-progress")).to_have_text(re.compile("read 1 of 2"))
        page.get_by_role("button", name="Clear the ticks").click()
        page.reload()
        expect(page.locator(".ln-tick")).to_have_count(0)
    page.close()
    assert errors == []


def test_the_controls_wait_for_their_script(visit, notes):
    page = visit(notes)
    another = page.get_by_role("button", name="Another bug")
    with screen.holding_back(page, "practice.js"):
        page.goto(f"{notes}lessons/find-the-bug/?puzzle=norm:1")
        expect(another).to_be_disabled()
        expect(page.locator(".ln-deal select")).to_be_disabled()
    another.click()
    expect(page).to_have_url(re.compile("puzzle=(?!norm(:|%3A)1)"))
