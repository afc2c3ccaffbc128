"""Figures of the reader's text, on the small model and the lessons in texts/."""

import json
import re
import runpy
from types import SimpleNamespace

import pytest
import torch
from playwright.sync_api import expect

from browser import playing, screen
from browser.conftest import build_as, new_project
from publisher import publishing
from support import hosting

HOME = "# Home\n\n<!-- layernotes: figure guess way -->\n"
SECRET = "a dog sat on zebras"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = new_project(tmp_path_factory, "texts")
    project.write({"docs/index.md": HOME})
    toy = SimpleNamespace(**runpy.run_path(str(project.root / "models/toy.py")))
    toy.save()
    with hosting(project.site) as url, publishing(toy.FILE) as publisher:
        options = {"weights_mirror": publisher.url}
        build_as(project, "text", plugins=["search", {"layernotes": options}])
        site = project.site / "text"
        yield SimpleNamespace(url=f"{url}text/", site=site, toy=toy, host=publisher)


@pytest.fixture
def host(built):
    built.host.fault = ""
    built.host.asked.clear()
    built.host.resume.clear()
    yield built.host
    built.host.resume.set()


@pytest.fixture
def reader(browser, built, host):
    """A browser that has seen nothing yet, at the first lesson."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    errors, requests = [], []
    context.on("weberror", errors.append)
    context.on("console", lambda said: print(said.text))
    context.on("request", requests.append)
    page = context.new_page()
    page.requested = requests
    page.goto(f"{built.url}lessons/guess/")
    yield page
    context.close()
    assert errors == []


def figure_of(page, name):
    figure = page.locator(f"#figure-{name}")
    figure.scroll_into_view_if_needed()
    return figure


def length(figure):
    return figure.locator("dd:visible")


def greedy(toy, text, count):
    ids = toy.tokenizer().encode(text).ids
    for _ in range(count):
        read = toy.read(torch.tensor(ids), torch.zeros(0, toy.WIDTH))
        ids.append(read["logits"][-1].argmax().item())
    return toy.tokenizer().decode(ids)


def test_recorded_texts_take_other_inputs_and_write_with_no_download(
    reader, built, host
):
    figure, toy = figure_of(reader, "next"), built.toy
    offer = "Load <b>Toy</b> (5 MB from 127.0.0.1)"
    expect(figure.get_by_role("button", name=offer)).to_be_visible()
    figure.get_by_role("button", name="dog").click()
    expect(figure.get_by_role("textbox", name="Your text")).to_have_value("the dog sat")
    figure.get_by_role("button", name="Write 30 tokens").click()
    figure.get_by_role("button", name="Write again").wait_for()
    expect(figure.locator(".ln-writing p")).to_have_js_property(
        "textContent", greedy(toy, "the dog sat", 30)
    )

    figure.get_by_role("slider").fill("3")
    playing.settle(figure)
    ids = torch.tensor(toy.tokenizer().encode("the dog sat").ids)
    logits = toy.read(ids, torch.zeros(0, toy.WIDTH))["logits"][-1]
    figure.evaluate(playing.OPEN_NUMBERS)
    [_, top], *_ = figure.evaluate(playing.SHOWN)["rows"]
    assert float(top) == pytest.approx((logits / 3).softmax(0).max().item(), rel=0.01)

    figure.get_by_role("button", name="Write 30 tokens").click()
    expect(figure.locator(".ln-running")).to_contain_text("Load <b>Toy</b> to run this")
    assert host.asked == []


def test_every_figure_gives_what_torch_gave_after_one_download(reader, built, host):
    for name, trials in [("guess", 3), ("lens", 2)]:
        reader.goto(f"{built.url}lessons/{name}/")
        record = built.site / "lessons" / name / "data.json"
        assert playing.check_every_trial(reader, record) == trials
    [(path, headers)] = host.asked
    assert path == "/toy/toy.safetensors"
    assert not {"Referer", "Cookie"} & headers.keys()


def test_a_bug_inside_the_model_shows_its_recorded_pair(reader):
    assert reader.locator("#bug-1 [data-pair]").count() == 1
    assert reader.locator("#bug-2 [data-pair]").count() == 0
    assert reader.locator("#bug-2 .ln-side").count() == 2


def test_the_model_writes_torch_s_tokens_and_stops_when_told(reader, built):
    figure = figure_of(reader, "next")
    playing.type_text(figure, SECRET)
    figure.get_by_role("button", name="Add the next token").click()
    written = figure.locator(".ln-writing p")
    expect(written).to_have_js_property("textContent", greedy(built.toy, SECRET, 1))
    figure.get_by_role("button", name="Write 30 tokens").click()
    figure.get_by_role("button", name="Stop").click()
    playing.settle(figure)
    stopped_at = length(figure).inner_text()
    reader.wait_for_timeout(300)
    expect(length(figure)).to_have_text(stopped_at)
    figure.get_by_role("button", name="Write 30 tokens").click()
    figure.get_by_role("button", name="Write again").wait_for()
    expect(written).to_have_js_property("textContent", greedy(built.toy, SECRET, 30))


def test_outputs_that_were_read_in_parts_are_those_of_the_whole(reader, built):
    figure, toy = figure_of(reader, "way"), built.toy
    playing.type_text(figure, "the dog")
    figure.get_by_role("button", name="Write 9 tokens").click()
    expect(figure.locator(".ln-writing p")).to_contain_text("ends its text here")
    playing.settle(figure)
    ids = toy.tokenizer().encode("the dog").ids
    while len(ids) <= 8:
        read = toy.read(torch.tensor(ids), torch.zeros(0, toy.WIDTH))
        ids.append(read["logits"][-1].argmax().item())
    figure.evaluate(playing.OPEN_NUMBERS)
    rows = [row[1:] for row in figure.evaluate(playing.SHOWN)["rows"][4:]]
    shown = [float(x.replace("−", "-")) for row in rows for x in row]
    wanted = read["attention"][-4:, -4:].flatten(), read["hidden"][-4:, :3].flatten()
    assert shown == pytest.approx(torch.cat(wanted).tolist(), rel=0.01, abs=1e-5)


def test_the_text_follows_the_reader_and_is_sent_nowhere(reader, built, host):
    playing.type_text(figure_of(reader, "next"), SECRET)
    reader.get_by_role("link", name="the lens").click()
    figure = figure_of(reader, "lens")
    expect(figure.get_by_role("textbox")).to_have_value(SECRET)
    count = len(built.toy.tokenizer().encode(SECRET).ids)
    expect(figure.locator(".ln-live .ln-worded .ln-matrix-column")).to_have_count(count)
    assert len(host.asked) == 1

    figure.get_by_role("button", name="Reset").click()
    expect(figure.get_by_role("textbox")).to_have_value("the cat sat")
    figure.get_by_role("button", name="Use my text").click()
    expect(figure.get_by_role("textbox")).to_have_value(SECRET)
    sent = [f"{x.url} {x.post_data} {x.headers}" for x in reader.requested]
    assert "zebra" not in f"{reader.url} {sent}"


def test_a_link_holds_the_text_after_its_hash_and_spares_a_friend_s_own(reader, built):
    shared = "100% <i>a&text=b</i> #猫\n?"
    figure = figure_of(reader, "next")
    figure.get_by_role("textbox").fill(shared)
    figure.get_by_role("button", name="Copy a link with my text").click()
    expect(figure.locator(".ln-text-status")).to_contain_text("Link copied")
    link = reader.evaluate("navigator.clipboard.readText()")
    assert "100" not in link.partition("#")[0].partition("/notes/")[2]
    figure.get_by_role("textbox").fill("my own")

    friend = reader.context.new_page()
    friend.goto(link)
    expect(friend.locator("#figure-next textarea")).to_have_value(shared)
    assert friend.url.endswith("#figure-next")
    later = reader.context.new_page()
    later.goto(f"{built.url}lessons/guess/")
    expect(figure_of(later, "next").get_by_role("textbox")).to_have_value("my own")


def test_tokens_need_no_model_and_any_text_stays_text(reader, built, host):
    reader.goto(f"{built.url}lessons/lens/")
    figure, tokenizer = figure_of(reader, "pieces"), built.toy.tokenizer()
    chips, status = (
        figure.locator(x) for x in (".ln-live .ln-token", ".ln-text-status")
    )
    for text in ("<img src=x onerror=alert(1)>", "猫 🙂 مرحبا", "\n\n inf nan"):
        figure.get_by_role("textbox").fill(text)
        playing.settle(figure)
        expect(chips).to_have_count(len(tokenizer.encode(text).ids))
        expect(status).to_be_empty()
    assert figure.locator("img").count() == 0

    figure.get_by_role("textbox").fill("cat " * 100_000)
    expect(status).to_have_text("This figure takes the first 64 tokens of your text.")
    expect(chips).to_have_count(64)
    figure.get_by_role("textbox").fill("")
    expect(status).to_have_text("Type some text. Shown meanwhile: “the cat sat”")
    figure.get_by_role("textbox").fill("a")
    too_short = figure_of(reader, "lens").locator(".ln-text-status")
    expect(too_short).to_contain_text("needs 2 tokens")
    assert host.asked == []


def test_typing_in_the_middle_keeps_the_caret(reader):
    box = figure_of(reader, "next").get_by_role("textbox")
    expect(reader.locator("#figure-next .ln-model")).to_have_attribute(
        "data-state", "absent"
    )
    box.press("Home")
    box.press_sequentially("so ")
    expect(box).to_have_value("so the cat sat")


def test_buttons_wait_for_their_script_and_an_early_text_is_kept(reader):
    with screen.holding_back(reader, "text-figure.js"):
        reader.reload()
        figure = figure_of(reader, "next")
        figure.get_by_role("textbox").fill(SECRET)
        figure.get_by_role("textbox").blur()
        for name in ("Load", "Add the next token", "Write 30 tokens"):
            expect(figure.get_by_role("button", name=name)).to_be_disabled()
    expect(figure.locator(".ln-text-status")).to_contain_text("will run once")
    expect(figure.get_by_role("textbox")).to_have_value(SECRET)
    figure.get_by_role("button", name="Load").click()
    expect(figure.locator(".ln-model")).to_contain_text("is kept in this browser")


def test_a_script_that_never_comes_is_explained(reader):
    reader.route("**/text-figure.js", lambda route: route.abort())
    reader.reload()
    expect(figure_of(reader, "next")).to_contain_text("reload to try again")


def test_a_download_shows_its_progress_and_can_be_cancelled_and_removed(reader, host):
    figure, host.fault = figure_of(reader, "next"), "stalled"
    load = figure.get_by_role("button", name=re.compile("^Load"))
    expect(load).to_be_enabled()
    load.press("Enter")
    expect(figure.get_by_role("progressbar")).to_have_js_property("value", 0.5)
    expect(figure.get_by_role("button", name="Cancel")).to_be_focused()
    reader.keyboard.press("Enter")
    expect(load).to_be_focused()

    host.fault = ""
    playing.type_text(figure, SECRET)
    expect(figure.locator(".ln-model")).to_contain_text("is kept in this browser")
    figure.get_by_role("button", name="Remove it").click()
    expect(figure.locator(".ln-text-status")).to_contain_text("will run once")
    reader.reload()
    expect(figure_of(reader, "next").locator(".ln-text-status")).to_contain_text("once")
    expect(load).to_be_visible()


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("missing", "The download failed"),
        ("cut", "The download failed"),
        ("changed", "was not the file"),
        ("longer", "was not the file"),
    ],
)
def test_a_broken_download_is_explained_and_not_kept(reader, host, fault, said):
    figure, host.fault = figure_of(reader, "next"), fault
    figure.get_by_role("button", name=re.compile("^Load")).click()
    expect(figure.locator(".ln-model")).to_contain_text(said)
    figure.get_by_role("button", name="Add the next token").click()
    expect(length(figure)).to_have_text("4")
    host.fault = ""
    playing.type_text(figure, SECRET)
    assert len(host.asked) == 2


def test_a_full_store_still_runs_the_model_for_this_page(reader, built):
    origin = re.match(r"http://[^/]+", built.url)[0]
    quota = {"origin": origin, "quotaSize": 1_000_000}
    reader.context.new_cdp_session(reader).send("Storage.overrideQuotaForOrigin", quota)
    figure = figure_of(reader, "next")
    playing.type_text(figure, SECRET)
    expect(figure.locator(".ln-model")).to_contain_text("no room to keep it")
    expect(length(figure)).to_have_text(str(len(built.toy.tokenizer().encode(SECRET))))


def test_a_page_that_died_while_starting_does_not_start_again(reader, built):
    playing.type_text(figure_of(reader, "next"), SECRET)
    reader.add_init_script("sessionStorage['layernotes starting'] = 'yes'")
    reader.reload()
    figure = figure_of(reader, "next")
    expect(figure.locator(".ln-model")).to_contain_text("too little memory")
    expect(length(figure)).to_have_text("3")
    figure.get_by_role("button", name="Try again").click()
    expect(length(figure)).to_have_text(str(len(built.toy.tokenizer().encode(SECRET))))


def test_it_works_with_storage_turned_off(reader, built):
    reader.add_init_script(
        "for (const name of ['getItem', 'setItem', 'removeItem']) {"
        " const own = Storage.prototype[name];"
        " Storage.prototype[name] = function (key, value) {"
        "  if (key.startsWith('layernotes')) throw new Error('denied');"
        "  return own.call(this, key, value) } }"
    )
    reader.reload()
    figure = figure_of(reader, "next")
    playing.type_text(figure, SECRET)
    expect(length(figure)).to_have_text(str(len(built.toy.tokenizer().encode(SECRET))))


def test_a_borrowed_figure_runs_and_links_from_its_new_page(reader, built):
    reader.goto(built.url)
    figure = figure_of(reader, "way")
    link = figure.get_by_role("link", name="In", exact=True)
    expect(link).to_have_js_property("href", f"{built.url}lessons/lens/")
    record = json.loads((built.site / "lessons/guess/data.json").read_bytes())
    trial = record["functions"][1]["inputs"][0]["text"]["trial"]
    playing.type_text(figure, trial)
    last = record["functions"][1]["variants"][0]["trial"]["case"]["stages"][0]["tokens"]
    expect(figure.locator(".ln-live .ln-token")).to_have_text(
        [token.replace(" ", "·") for token in last]
    )
    link.click()
    reader.wait_for_url(f"{built.url}lessons/lens/")


def test_the_site_holds_one_graph_of_the_model_and_no_weights(built):
    shared = list((built.site / "assets/layernotes/shared").glob("*.onnx"))
    assert len(shared) == 1
    assert max(x.stat().st_size for x in built.site.rglob("*.onnx")) < 30_000
