"""What must hold of any page on a screen."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe

from support import eventually

LAPTOP, PHONE = (1366, 768), (390, 844)
SMALLEST_TEXT = 9  # pixels

# Of the rules that axe leaves off, these stay off.
LEFT_OUT = {
    "color-contrast-enhanced": "7:1 is level AAA; the site keeps to AA's 4.5:1",
    "focus-order-semantics": "it forbids what scrollable-region-focusable demands",
    "hidden-content": "it never fails, and only lists what is hidden",
    "identical-links-same-purpose": "it never fails, and only asks for a review",
    "css-orientation-lock": "it parses every stylesheet anew; none tests orientation",
}
# Contrast takes most of axe's time. With `isQuick`, it is measured once for all the
# words that have the same colour and size inside the same elements and backgrounds.
VIOLATIONS = """async ([leftOut, only, isQuick]) => {
    const known = axe.getRules().map((rule) => rule.ruleId);
    const rules = only ?? known.filter((rule) => !leftOut.includes(rule));
    const run = async (context, runOnly) => {
        const options = { runOnly, preload: false, resultTypes: ["violations"] };
        const { violations } = await axe.run(context, options);
        return violations.map(({ id, nodes: [first] }) =>
            `${id}: ${first.html.slice(0, 200)} ${first.failureSummary}`);
    };
    if (!isQuick) return run(document, rules);

    const look = (e) => [e.tagName, e.classList, getComputedStyle(e).backgroundColor];
    const path = (e) => e ? `${path(e.parentElement)} ${look(e)}` : "";
    const hasWords = (node) => node instanceof Text && node.data.trim().length > 1;
    const kinds = new Map();
    for (const element of document.querySelectorAll("body *")) {
        if (![...element.childNodes].some(hasWords)) continue;
        if (!element.checkVisibility()) continue;
        const { color, opacity, fontSize } = getComputedStyle(element);
        const kind = [path(element), color, opacity, fontSize].join();
        if (!kinds.has(kind)) kinds.set(kind, element);
    }
    return [
        ...await run(document, rules.filter((rule) => rule !== "color-contrast")),
        ...await run([...kinds.values()], ["color-contrast"]),
    ];
}"""
SETTLE = """async () => {
    await document.fonts.ready;
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
}"""
LOAD_DRAWINGS = """async (selector) => {
    const main = document.querySelector("script[src$='layernotes/main.js']");
    const { load } = await import(new URL("drawing.js", main.src));
    await Promise.all([...document.querySelectorAll(selector)].map(load));
}"""
# Each case in turn: the height from the controls to the metrics, and the smallest text.
MEASURE_CASES = """() => [...document.querySelectorAll(".ln-case")].map((shown) => {
    const figure = shown.closest(".ln-figure");
    const current = figure.querySelector(".ln-current");
    current.classList.remove("ln-current");
    shown.classList.add("ln-current");
    const first = figure.querySelector(".ln-controls, .ln-inputs") ?? shown;
    const last = shown.querySelector(".ln-metrics") ?? shown;
    const sizes = [...shown.querySelectorAll("svg text")].map((text) =>
        parseFloat(getComputedStyle(text).fontSize)
            * text.ownerSVGElement.getScreenCTM().a);
    const measured = {
        name: `${figure.id} ${shown.dataset.case}`,
        height: last.getBoundingClientRect().bottom - first.getBoundingClientRect().top,
        isDrawn: shown.querySelector(".ln-panel") !== null,
        text: sizes.sort((a, b) => a - b)[0],
        pageWidth: document.documentElement.scrollWidth,
    };
    shown.classList.remove("ln-current");
    current.classList.add("ln-current");
    return measured;
})"""
TINY_WORDS = """(least) => [...document.querySelectorAll("article svg text")]
    .filter((text) => text.checkVisibility())
    .filter((text) => parseFloat(getComputedStyle(text).fontSize)
        * text.ownerSVGElement.getScreenCTM().a < least)
    .map((text) => text.textContent)"""


def resize(page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.evaluate(SETTLE)


def load_drawings(page, selector):
    page.evaluate(LOAD_DRAWINGS, selector)
    assert page.locator(".ln-loading").count() == 0


def check_every_case_fits(page):
    """Returns what it measured of each case, on the laptop."""
    load_drawings(page, ".ln-case")
    for size in (PHONE, LAPTOP):
        resize(page, size)
        cases = page.evaluate(MEASURE_CASES)
        assert [c for c in cases if c["pageWidth"] > size[0]] == []
        assert [c for c in cases if c["isDrawn"] and c["text"] < SMALLEST_TEXT] == []
    header = page.locator(".md-header").bounding_box()["height"]
    assert [case for case in cases if case["height"] > LAPTOP[1] - header] == []
    return cases


def unfold(page):
    """Opens the bugs, claims, questions, numbers and source files."""
    page.eval_on_selector_all(
        ".ln-bug [role=switch]", "all => all.forEach((x) => x.click())"
    )
    load_drawings(page, ".ln-side, .ln-case.ln-current")
    page.eval_on_selector_all("details", "all => all.forEach((x) => (x.open = true))")
    assert page.locator(".ln-broken:visible").count() == page.locator(".ln-bug").count()


def choose_scheme(page, scheme):
    if page.get_attribute("body", "data-md-color-scheme") != scheme:
        page.locator("[data-md-component=palette] label:visible").click()
    page.wait_for_selector(f"body[data-md-color-scheme={scheme}]")


def check_it_is_accessible(page, scheme, size, only=None, is_quick=False):
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    choose_scheme(page, scheme)
    resize(page, size)
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    assert page.evaluate(TINY_WORDS, SMALLEST_TEXT) == []
    found = page.evaluate(VIOLATIONS, [list(LEFT_OUT), only, is_quick])
    assert found == [], (scheme, size)


@contextmanager
def holding_back(page, script):
    """As on a slow connection: the script arrives only when the block ends."""
    waiting = []
    page.route(f"**/{script}", lambda route: waiting.append(route))
    yield
    eventually(lambda: page.evaluate("1") and waiting).pop().continue_()
