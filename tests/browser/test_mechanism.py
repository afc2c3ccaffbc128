"""A mechanism in the page. The lessons are mechanisms/lookup.py and the gallery's."""

import re
import shutil

import pytest
import torch
from playwright.sync_api import expect

from browser import paper, playing, screen
from browser.conftest import build_as, new_project
from browser.screen import LAPTOP, PHONE
from support import REPOSITORY, hosting

GALLERY = ["mechanism", "tiles", "graph"]
PLACES = """(figure) => [...figure.querySelectorAll(".ln-current .ln-cell[data-slot]")]
    .map((cell) => cell.getBoundingClientRect())
    .map(({ x, y }) => [x, Math.round(y - figure.getBoundingClientRect().y)])"""
SPILLS = """() => [...document.querySelectorAll(".ln-scene [data-slot], .ln-title")]
    .filter((x) => x.checkVisibility() && x.textContent)
    .filter((x) => {
        const words = document.createRange();
        words.selectNodeContents(x);
        const [own, taken] = [x, words].map((each) => each.getBoundingClientRect());
        return taken.width > own.width + 1 || taken.height > own.height + 3;
    })
    .map((x) => x.textContent)"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = new_project(tmp_path_factory, "mechanisms")
    for name in GALLERY:
        source = REPOSITORY / "docs/figures" / name
        shutil.copy(source.with_suffix(".py"), project.root / "models")
        sidecar = source.with_suffix(".md").read_text("utf-8")
        project.lessons({f"{name}.md": sidecar.partition("This file draws")[0]})
    with hosting(project.site) as url:
        build_as(project, "plain")
        yield project.site / "plain/lessons", f"{url}plain/lessons/"


@pytest.fixture
def lookup(built):
    return f"{built[1]}lookup/"


def shown(page):
    return page.locator("#figure-lookup .ln-current ln-mechanism:visible")


def cells(block, part):
    return block.locator(f".ln-stage [data-part={part}] .ln-cell")


def test_the_step_is_in_the_address_and_moves_nothing(visit, lookup):
    page = visit(lookup)
    block, figure = shown(page), page.locator("#figure-lookup")
    expect(block.locator("li:visible")).to_contain_text("Take a query.")
    expect(cells(block, "scores")).to_have_text(["", "", ""])
    places, height = figure.evaluate(PLACES), figure.bounding_box()["height"]

    block.get_by_role("button", name="Next").click()
    expect(cells(block, "scores")).to_have_text(["−1", "4", "4"])
    expect(block.locator("li:visible")).to_contain_text("scores = query[None] @ KEYS.T")
    assert (figure.evaluate(PLACES), figure.bounding_box()["height"]) == (
        places,
        height,
    )

    page.wait_for_url("**step-lookup=2*")
    page.reload()
    figure.get_by_role("button", name="two").click()
    expect(cells(shown(page), "scores")).to_have_text(["1", "−2", "0"])
    expect(cells(shown(page), "weights")).to_have_text(["", "", ""])


@pytest.mark.parametrize(("asked", "step"), [("99", 3), ("0", 1), ("x", 1), ("1.5", 1)])
def test_nonsense_in_the_address_gives_a_real_step(visit, lookup, asked, step):
    block = shown(visit(f"{lookup}?step-lookup={asked}"))
    expect(block.locator("li:visible")).to_contain_text(f"Step {step} of 3")


def test_mouse_finger_and_keys_each_show_a_sum(visit, lookup):
    wanted = "scores [the] = 2×0 + 1×(−1) = −1"
    block = shown(visit(f"{lookup}?step-lookup=2"))
    cells(block, "scores").first.hover()
    expect(block.locator(".ln-sum")).to_have_text(wanted)
    expect(block.locator("[data-pointed=operand]")).to_have_text(["2", "1", "0", "−1"])

    block = shown(visit(f"{lookup}?step-lookup=2", *PHONE, has_touch=True))
    cells(block, "scores").first.tap()
    expect(block.locator(".ln-sum")).to_have_text(wanted)
    expect(block.locator(".ln-sum")).to_be_in_viewport()

    page = visit(f"{lookup}?step-lookup=2")
    shown(page).get_by_role("button", name="Next").focus()
    page.keyboard.press("Tab")
    expect(shown(page).locator(".ln-sum")).to_have_text(wanted)
    page.keyboard.press("ArrowRight")
    expect(shown(page).locator(".ln-sum")).to_have_text("scores [cat] = 2×1 + 1×2 = 4")
    page.keyboard.press("Escape")
    expect(shown(page).locator("[data-pointed]")).to_have_count(0)


def test_numbers_masks_names_and_arrows_follow_the_input(visit, lookup):
    page = visit(f"{lookup}?step-lookup=3&lookup.query=-1.5,2")
    playing.settle(page.locator("#figure-lookup"))
    block, scores = shown(page), torch.tensor([-2, 2.5, -3])
    shares = [f"{share:.2f}" for share in scores.softmax(0)]
    expect(cells(block, "weights")).to_have_text(shares)
    expect(block.locator(".ln-stage .is-masked")).to_have_text(["−2", "−3"])
    expect(cells(block, "ranked")).to_have_text(["cat", "the", "ate"])
    expect(block.locator(".ln-wires:visible g:not(.is-off)")).to_have_count(1)
    cells(block, "scores").nth(1).hover()
    expect(block.locator(".ln-sum")).to_have_text("scores [cat] = −1.50×1 + 2×2 = 2.50")
    cells(block, "words").nth(1).hover()
    expect(block.locator(".ln-sum")).to_contain_text(f"ate → cat: {shares[1]}")


def test_the_figure_and_its_bug_show_what_torch_gave(visit, built, lookup):
    assert playing.check_every_trial(visit(lookup), built[0] / "lookup/data.json") == 2


def test_a_bug_s_false_sum_says_so(visit, lookup):
    right, broken = visit(f"{lookup}?bugs=1").locator(".ln-side").all()
    expect(cells(right, "weights")).to_have_text(["0.00", "0.50", "0.50"])
    expect(cells(broken, "weights")).to_have_text(["1", "1", "1"])
    cells(broken, "weights").first.hover()
    expect(broken.locator(".ln-sum")).to_contain_text("= 1. It should be exp(−1) / (")


def test_a_role_has_one_colour_in_prose_and_in_a_formula(visit, lookup):
    colours = visit(lookup).eval_on_selector_all(
        "article p:has(math), .role-query",
        "all => all.map((x) => getComputedStyle(x).color)",
    )
    assert colours[0] != colours[1] == colours[2]


@pytest.mark.parametrize("name", [*GALLERY, "lookup"])
def test_it_fits_and_is_accessible(visit, built, name):
    page = visit(f"{built[1]}{name}/?step-figure=99&step-tiles=4&step-lookup=3")
    screen.check_every_case_fits(page)
    for scheme, size in [("default", LAPTOP), ("slate", PHONE)]:
        screen.check_it_is_accessible(page, scheme, size)
        assert page.evaluate(SPILLS) == []
        stage = page.locator(".ln-stage:visible")
        assert stage.evaluate("(x) => x.scrollWidth - x.clientWidth") == 0


def test_it_prints_every_step(visit, built):
    page = visit(f"{built[1]}tiles/")
    text = "".join(sheet.text for sheet in paper.check_it_prints(page))
    assert text.count("Slowmemory") == 10
    assert "Step10of10" in text


def test_it_reads_without_javascript(visit, lookup):
    block = shown(visit(lookup, java_script_enabled=False))
    expect(block.locator("li:visible")).to_have_count(3)
    expect(cells(block, "weights")).to_have_text(["0.00", "0.50", "0.50"])
    expect(cells(block, "weights").first).to_be_visible()
    expect(block.locator(".ln-wires:visible g:not(.is-off)")).to_have_count(2)
    expect(block.get_by_role("button")).to_have_count(0)


def test_the_stepper_waits_for_its_script(visit, lookup):
    page = visit(lookup)
    with screen.holding_back(page, "mechanism.js"):
        page.reload()
        expect(shown(page).locator(".ln-next")).to_be_hidden()
    shown(page).locator(".ln-next").click()
    expect(page).to_have_url(re.compile("step-lookup=2"))
