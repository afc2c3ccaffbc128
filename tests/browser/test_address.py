"""The address is the state: a link, a reload and Back all show what was on screen."""

import random
import re

import pytest
from playwright.sync_api import expect

from layernotes.cache import digest
from support import eventually, fetch

# What a reader can see of each choice, read from the page and never from the address.
ON_SCREEN = """() => {
    const shown = (selector) =>
        [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
    const text = (selector) => shown(selector).map((each) => each.textContent);
    const ids = (selector) => shown(selector).map((each) => each.id);
    return {
        buttons: text(".ln-choices [aria-pressed=true]"),
        slider: shown(".ln-slider input").map((slider) => slider.value),
        step: text("output"),
        metrics: text(".ln-case .ln-metrics"),
        number: ids(".ln-metrics > .ln-lit"),
        switches: ids(".ln-bug [role=switch]:checked"),
        diffs: text(".ln-diff"),
        trail: text(".ln-trail"),
        boxes: shown(".ln-view .ln-box")
            .map((box) => [box.id, ...[...box.classList].sort()]),
        lines: text(".ln-lines > .ln-selected"),
        excerpt: text(".ln-picked .ln-listing"),
        dock: text(".ln-dock"),
    };
}"""
CONTROLS = [
    ".ln-choices button",
    ".ln-slider input",
    "a.ln-number",
    ".ln-bug [role=switch]",
    ".ln-view.ln-current .ln-box[role]",
    ".ln-view.ln-current [data-opens], .ln-trail button",
    ".ln-picked [data-line]",
    ".ln-listing[id] [data-line]",
    "article a[href='#bug-1'], article a[href='#the-code']",
]
PLACE = "document.getElementById(decodeURIComponent(location.hash.slice(1)))"
CLIPBOARD = ("clipboard-read", "clipboard-write")


@pytest.fixture(params=["plain", "instant"])
def lesson(request, small_sites):
    return small_sites[request.param]


def case(page, figure):
    return page.locator(f"#figure-{figure} .ln-case:visible")


def expect_case(page, figure, name):
    expect(case(page, figure)).to_have_attribute("data-case", name)


def choose(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def rest(page):
    """Until the address has caught up, and no drawing is on its way."""
    page.wait_for_function("!document.querySelector('.ln-loading')")
    page.wait_for_timeout(450)


def choose_at_random(page, rng):
    for selector in rng.sample(CONTROLS * 2, 12):
        controls = page.locator(selector).filter(visible=True)
        control = controls.nth(rng.randrange(controls.count()))
        if "slider" in selector:
            control.fill(str(rng.randrange(40)))
        elif "data-line" in selector:
            modifiers = rng.choice([[], [], ["Shift"]])
            control.click(position={"x": 20, "y": 10}, modifiers=modifiers)
        else:
            control.click()
        # Instant navigation fetches the page again after the first link within it.
        if selector.startswith("a"):
            rest(page)
    rest(page)


def comes_to_show(page, expected):
    try:
        eventually(lambda: page.evaluate(ON_SCREEN) == expected, seconds=15)
    finally:
        assert page.evaluate(ON_SCREEN) == expected


@pytest.fixture(scope="module")
def keeping_pages(launch):
    """Playwright turns the back/forward cache off. A reader's browser has it on."""
    return launch(ignore_default_args=["--disable-back-forward-cache"])


@pytest.fixture(params=["cached", "reloaded", "instant"])
def journey(request, browser, keeping_pages, small_sites):
    """A lesson in a new window, and a way to leave it and come back."""
    way = request.param
    context = (keeping_pages if way == "cached" else browser).new_context()
    context.add_init_script(
        "addEventListener('pageshow', (event) => window.restored = event.persisted)"
    )
    page, errors = context.new_page(), []
    page.on("pageerror", errors.append)
    page.goto(small_sites["instant" if way == "instant" else "plain"])

    def leave_and_return(meanwhile=lambda: None):
        page.evaluate("window.isSameVisit = true")
        page.get_by_text("the other page").dispatch_event("click")
        expect(page.locator("h1")).to_have_text("Other")
        page.wait_for_load_state()
        rest(
            page
        )  # Material notes the scroll 100 ms late, on whichever page is current
        meanwhile()
        page.evaluate("setTimeout(() => history.back())")  # once the call has returned
        expect(page.locator("h1")).to_have_text("Mixer")
        page.wait_for_function(f"window.restored === {str(way == 'cached').lower()}")
        assert page.evaluate("'isSameVisit' in window") == (way != "reloaded")

    yield page, leave_and_return
    context.close()
    assert errors == []


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=pytest.mark.audit) for n in range(2, 9))]
)
def test_a_new_tab_and_back_show_what_was_on_screen(journey, visit, seed, request):
    page, leave_and_return = journey
    untouched = page.evaluate(ON_SCREEN)
    choose_at_random(page, random.Random(request.node.name))
    seen, address = page.evaluate(ON_SCREEN), page.url
    assert sum(seen[part] != untouched[part] for part in seen) >= 4

    tab = visit(address, height=720)
    comes_to_show(tab, seen)
    expect(tab.locator(f"[id='{tab.evaluate(PLACE + '.id')}']")).to_be_in_viewport()

    scrolled = page.evaluate(f"{PLACE}.getBoundingClientRect().top")
    leave_and_return()
    comes_to_show(page, seen)
    rest(page)
    assert page.url == address
    assert abs(page.evaluate(f"{PLACE}.getBoundingClientRect().top") - scrolled) < 30


def test_dark_mode_survives_back(journey):
    page, leave_and_return = journey
    page.get_by_title("Switch to dark").click()
    page.get_by_title("Switch to light").click()
    leave_and_return(page.get_by_title("Switch to dark").click)
    rest(page)
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
    page.get_by_title("Switch to light").click()
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "default")


def test_back_within_a_page_brings_back_the_case(visit, lesson):
    page = visit(lesson)
    for _ in range(2):  # The second time, the link is one that was followed before.
        choose(page, "Size 3")
        page.locator("a.ln-number").first.click()
        expect_case(page, "pick", "n4")
        rest(page)
        expect_case(page, "pick", "n4")
    page.evaluate("history.back()")
    expect_case(page, "pick", "n3")
    expect(page.locator(".ln-metrics > .ln-lit")).to_have_count(0)


def test_a_link_within_the_page_keeps_the_choices(visit, lesson):
    page = visit(lesson + "?case-pick=n4")
    choose(page, "Size 3")
    page.locator(".md-sidebar--secondary").get_by_text("Its diagram").click()
    expect(page.locator("#its-diagram")).to_be_in_viewport()
    rest(page)
    assert page.url == lesson + "?case-pick=n3#its-diagram"
    expect_case(page, "pick", "n3")


def test_a_link_scrolls_however_often_it_is_followed(visit, lesson):
    page = visit(lesson)
    for _ in range(2):
        page.get_by_role("link", name="the code", exact=True).click()
        rest(page)
        expect(page.locator("#the-code")).to_be_in_viewport()


def test_the_navigation_s_link_to_this_page_clears_the_choices(visit, small_sites):
    page = visit(small_sites["instant"].replace("mixer", "other"))
    page.get_by_role("link", name="a number").click()
    expect_case(page, "pick", "n3")
    page.locator("a.md-nav__link--active").first.dispatch_event("click")
    expect(page).to_have_url(small_sites["instant"])
    expect_case(page, "pick", "n2")


def test_headings_links_stay_out_of_the_page_as_it_is_indexed(visit, mixer):
    expect(visit(mixer).locator("#the-code > .ln-link")).to_have_count(1)
    assert '<h2 id="the-code">The code</h2>' in fetch(mixer)


def test_a_reload_keeps_the_bugs_as_they_were_switched(visit, mixer):
    page = visit(mixer + "#bug-1")
    page.locator("#bug-2 input").check()
    page.locator("#bug-1 input").uncheck()
    expect(page).to_have_url(mixer + "?bugs=2#bug-1-switch")
    page.reload()
    expect(page.locator("#bug-2 .ln-diff")).to_be_visible()
    expect(page.locator("#bug-1 .ln-diff")).to_be_hidden()


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("?case-sweep=n30", "#figure-sweep [data-case=n30]"),
        ("?case-pick=n3&case-l%C3%A4nge=n6", "#figure-länge [data-case=n6]"),
        ("?case-sweep=n11#figure-sweep--n20--0", "#figure-sweep--n20--0.ln-lit"),
        ("#bug-2", "#bug-2 .ln-diff"),
        ("#source-{file}-45", ".ln-file .ln-lit:has-text('def double')"),
    ],
)
def test_an_address_of_an_earlier_release_opens_at_its_place(
    visit, mixer, address, shown
):
    page = visit(mixer + address.format(file=digest("mixer.py")[:6]), height=600)
    rest(page)
    expect(page.locator(shown)).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize(
    "nonsense",
    [
        "#50%",
        "?case-pick=gone&case-gone=n3&bugs=0,x,,99&%=%#figure-pick--gone--0",
        "?view-1=9.-1.x&box=%22]&lines=mixer.py:9-2#%E0%A4%A",
        "?view-1=constructor&box=bug-1&lines=gone.py:3#listing-mixer",
    ],
)
def test_nonsense_is_ignored(visit, mixer, nonsense):
    page = visit(mixer + nonsense)
    assert page.evaluate(ON_SCREEN) == visit(mixer).evaluate(ON_SCREEN)
    choose(page, "Size 3")
    expect_case(page, "pick", "n3")


@pytest.mark.parametrize("size", [(1366, 768), (390, 844)])
def test_a_number_shows_its_whole_figure(visit, lesson, size):
    page = visit(lesson, *size)
    page.locator("a.ln-number").last.click()
    rest(page)
    expect(page.locator("#figure-sweep .ln-lit dd")).to_have_text("40")
    figure = page.locator("#figure-sweep").bounding_box()
    assert page.locator(".md-header").bounding_box()["height"] <= figure["y"]
    assert figure["y"] + figure["height"] <= size[1]


@pytest.mark.parametrize(
    ("words", "shown"), [("a bug", "#bug-2 .ln-diff"), ("a number", "[data-case=n3]")]
)
def test_a_link_from_another_page_reveals_its_target(visit, lesson, words, shown):
    page = visit(lesson.replace("mixer", "other"))
    page.get_by_role("link", name=words).click()
    expect(page.locator(shown)).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize(
    ("link", "ending"),
    [
        ("#the-code > .ln-link", "?case-pick=n3#the-code"),
        ("#figure-sweep .ln-link", "?case-pick=n3#figure-sweep"),
        ("#bug-2 .ln-link", "?case-pick=n3&bugs=2#bug-2"),
        ("#diagram-1 .ln-link", "?case-pick=n3#diagram-1"),
    ],
)
def test_a_block_offers_its_link(visit, mixer, link, ending):
    page = visit(mixer + "?case-pick=n3", permissions=CLIPBOARD)
    page.locator(link).press("Enter")
    expect(page.locator(".ln-tip")).to_have_text("Link copied")
    assert page.evaluate("navigator.clipboard.readText()") == mixer + ending
    expect(page).to_have_url(mixer + ending)


def test_a_case_that_is_loading_says_so_and_shows_only_its_own_numbers(browser, mixer):
    page, waiting = browser.new_page(), []
    page.route("**/pick--n3.html", lambda route: waiting.append(route))
    page.goto(mixer)
    height = page.locator("#figure-pick").bounding_box()["height"]
    choose(page, "Size 3")
    expect(case(page, "pick").get_by_role("status")).to_contain_text("Loading")
    expect(case(page, "pick").locator("dd")).to_have_text("6")
    expect(page.locator("#figure-pick svg:visible")).to_have_count(0)
    assert page.locator("#figure-pick").bounding_box()["height"] == pytest.approx(
        height, abs=1
    )

    eventually(lambda: page.evaluate("1") and waiting).pop().abort()
    page.get_by_role("button", name="Try again").press("Enter")
    expect(case(page, "pick")).to_be_focused()
    choose(page, "Size 4")
    eventually(lambda: page.evaluate("1") and waiting).pop().continue_()
    rest(page)
    expect(page.locator("#figure-pick svg:visible")).to_contain_text("of 4")
    page.close()


def test_play_stops_when_the_page_is_left(journey):
    page, leave_and_return = journey
    page.locator(".ln-play").click()
    expect(page).to_have_url(re.compile("case-sweep"))

    def check_the_next_page_s_address():
        rest(page)
        assert page.evaluate("location.href").endswith("/lessons/other/")

    leave_and_return(check_the_next_page_s_address)
    rest(page)
    expect(page.locator(".ln-play")).to_have_attribute("aria-pressed", "false")
    expect_case(page, "sweep", re.search(r"case-sweep=(\w+)", page.url)[1])


def test_play_hands_the_focus_from_case_to_case(visit, mixer):
    page = visit(mixer + "?case-sweep=n37")
    rest(page)
    page.locator(".ln-play").press("Enter")
    page.evaluate("""async () => {
        const numbers = document.querySelector("#figure-sweep .ln-current summary");
        numbers.focus();
        numbers.click();
    }""")
    expect_case(page, "sweep", "n49")
    expect(case(page, "sweep").locator("summary")).to_be_focused()
    expect(case(page, "sweep").locator("table")).to_be_visible()


def test_a_dragged_slider_does_not_flood_the_history(visit, mixer):
    page = visit(mixer)
    writes = page.evaluate("""() => {
        let writes = 0;
        const replace = history.replaceState.bind(history);
        history.replaceState = (...given) => { writes++; replace(...given) };
        const slider = document.querySelector(".ln-slider input");
        for (let step = 0; step < 40; step++) {
            slider.value = step;
            slider.dispatchEvent(new Event("input"));
        }
        return writes;
    }""")
    assert writes == 1
    expect(page).to_have_url(mixer + "?case-sweep=n49#figure-sweep")
