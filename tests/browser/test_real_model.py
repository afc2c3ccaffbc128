"""SmolLM2 on the home page gives torch's numbers, for texts that nobody recorded."""

import base64
import json
import random
import re

import pytest
import torch
from playwright.sync_api import expect

from browser import playing
from browser.screen import LAPTOP, PHONE
from common.smollm2 import END_OF_TEXT, read, smollm2
from common.tokens import encode, tokenizer
from layernotes.course.course import read_course
from model.generate import generate
from support import REPOSITORY

TEXTS = [
    "A lighthouse keeper climbed the stairs and",
    "今天天气很好，我们一起去公园",
    "Best day ever 🎉🎂 thank you all 👩‍👩‍👧",
    "for i in range(10):\n    if i % 2:\n\t\tprint(",
    "In 1969, 3.14159 + 2² = ٣",
    "Le cœur a ses raisons, que",
    "  <b>Bold</b> &amp; spaced   out ",
    "Я",
    "<|im_start|>user\nName a colour.<|im_end|>\n<|im_start|>assistant\n",
    "It's late, isn't it? We'll see; they'd said that the train from the north, which "
    "had never once been on time in all the years that anyone could remember, would",
]
PIECES = [
    *" \n\t\r'.,-_aZ09²½٣Ⅳé猫я🙂\u200d\u0301\u00a0\u2028\x04",
    "'s",
    "the",
    "  ",
    "<|im_end|>",
]
SETTINGS = """(figure) => import(new URL("assets/layernotes/texts.js", location))
    .then(({resolve}) => {
        const {text} = JSON.parse(figure.dataset.player);
        resolve(text, new URL(figure.closest("[data-base]").dataset.base, location));
        return text;
    })"""
ENCODE = """async ([settings, texts]) => {
    const {encode} = await import(new URL("assets/layernotes/tokenizer.js", location));
    return Promise.all(texts.map((text) => encode(settings, text)));
}"""
# The page's own worker, with a graph that hands the model's logits on as they are.
LOGITS = """async ([settings, graph, ids]) => {
    const {modelOf} = await import(new URL("assets/layernotes/model.js", location));
    const feeds = [{name: "text", type: "text", value: ids}];
    const address = URL.createObjectURL(new Blob([Uint8Array.from(graph)]));
    const [{entries}] = await modelOf(settings.model).run({graph: address, feeds});
    const bytes = new Uint8Array(Float32Array.from(entries).buffer);
    return bytes.toBase64();
}"""


def identity(name):
    from onnx import TensorProto, helper

    ends = [
        helper.make_tensor_value_info(x, TensorProto.FLOAT, None)
        for x in (name, "output_0")
    ]
    node = helper.make_node("Identity", [name], ["output_0"])
    graph = helper.make_graph([node], "same", ends[:1], ends[1:])
    model = helper.make_model(
        graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)]
    )
    return list(model.SerializeToString())


def greedy_tokens(text):
    written = generate(smollm2(), encode(text), 20)[0].tolist()[-20:]
    ends = [at for at, token in enumerate(written) if token in END_OF_TEXT]
    return written[: min(ends, default=20)]


def test_ten_texts_give_the_same_ids_logits_and_greedy_tokens(visit, site, weights):
    page = visit(site)
    weights.stand_in_for(page)
    figure = page.locator(".ln-figure")
    settings = figure.evaluate(SETTINGS)
    assert not {each["text"] for each in settings["recorded"]} & set(TEXTS)
    for text, ids in zip(TEXTS, page.evaluate(ENCODE, [settings, TEXTS]), strict=True):
        assert ids == tokenizer().encode(text).ids
        playing.type_text(figure, text)
        packed = page.evaluate(LOGITS, [settings, identity("text.logits"), ids])
        logits = torch.frombuffer(
            bytearray(base64.b64decode(packed)), dtype=torch.float32
        )
        difference = (logits - read(torch.tensor(ids)).logits.flatten()).abs().max()
        print(f"{difference:.1e}")
        assert difference < 1e-3

        figure.get_by_role("button", name="Write 20 tokens").click()
        figure.get_by_role("button", name="Write again").wait_for(timeout=120_000)
        whole = tokenizer().decode(ids + greedy_tokens(text), skip_special_tokens=False)
        shown = figure.locator(".ln-writing p :is(span, mark)").all_text_contents()
        assert "".join(shown) == whole
    assert len(weights.asked) == 1


def test_awkward_texts_get_the_same_ids(visit, site):
    page, chance = visit(site), random.Random(0)
    texts = [
        "".join(chance.choices(PIECES, k=chance.randint(1, 12))) for _ in range(2000)
    ]
    settings = page.locator(".ln-figure").evaluate(SETTINGS)
    got = page.evaluate(ENCODE, [settings, texts])
    wanted = (tokenizer().encode(text).ids for text in texts)
    assert [x for x, a, b in zip(texts, got, wanted, strict=True) if a != b] == []


def test_too_little_memory_is_explained_and_recorded_texts_still_work(
    launch, site, weights
):
    browser = launch(args=["--disable-gpu", "--js-flags=--wasm-max-mem-pages=4096"])
    page = browser.new_page()
    weights.stand_in_for(page)
    page.goto(site)
    page.get_by_role("textbox", name="Your text").fill(TEXTS[0])
    expect(page.locator(".ln-text-status")).to_contain_text("will run once")
    page.get_by_role("button", name="Load SmolLM2 (269 MB from huggingface.co)").click()
    expect(page.locator(".ln-model")).to_contain_text(
        "too little memory", timeout=120_000
    )
    page.get_by_role("button", name="Add the next token").click()
    expect(page.locator(".ln-writing mark")).to_have_text(" Paris")
    browser.close()


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_the_first_screen_has_the_whole_picture_and_the_text_box(visit, site, size):
    page = visit(site, size[0], max(size[1], 768))
    expect(page.locator(".ln-current .ln-pipeline")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("textbox", name="Your text")).to_be_in_viewport()


def test_each_lesson_shows_its_place_among_the_parts_of_that_picture(course_site):
    course = read_course(REPOSITORY / "models")
    record = json.loads(
        (course_site / "lessons/start/language_model/data.json").read_bytes()
    )
    [journey] = [x for x in record["experiments"] if x["kind"] == "pipeline"]
    stages = [
        (x["label"], x.get("group", ""), x["lesson"])
        for x in journey["cases"][0]["stages"]
    ]
    parts = course.overview.parts
    assert stages == [(x.title, x.group, x.lessons[0]) for x in parts if not x.across]
    for lesson in course.lessons:
        page = (course_site / "lessons" / lesson.name / "index.html").read_text("utf-8")
        assert re.search(r'<nav class="ln-overview".*?ln-here', page), lesson.name


def test_the_site_holds_no_weights_and_one_graph_of_the_model(course_site):
    sizes = [file.stat().st_size for file in course_site.rglob("*") if file.is_file()]
    assert sum(sizes) < 150e6
    assert len(list(course_site.glob("assets/layernotes/shared/*.onnx"))) == 1
