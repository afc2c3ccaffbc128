import html
import random
import re
from types import SimpleNamespace

import pytest

from layernotes.pages.addresses import Addresses
from layernotes.pages.terms import Terms
from support import answering

HOSTILE = "<marquee>x</marquee> | $a^b^c$ *y* {{ 6 * 7 }} [[a.b]] &amp; '\""


def test_numbers_work_wherever_prose_does(project):
    prose = """
        It is [[one.answer:,.1f]], or [[ One . Answer ]].

        | In | a table |
        | --- | --- |
        | $a|b$ | [[one.answer:.0f]] |

        ??? question "In a title, $y$"
            $$z = [[one.answer:,.0f]]$$

        Not in `[[one.code]]`, nor in [[1, 2]]. It costs $5 and $10, or \\$x\\$.
    """
    project.build({"a.py": answering(-1234.56), "a.md": prose})
    text = project.text()
    for words in (
        "−1,234.6, or −1,235.",
        "−1235",
        "z=−1,235",
        "[[one.code]]",
        "[[1, 2]]",
    ):
        assert words in text
    assert "$5 and $10, or $x$." in text
    assert project.html().count("<math") == 3
    assert 'id="figure-figure--one--0"' in project.html()
    assert 'href="#figure-figure--one--0"' in project.html()
    assert (project.site / "assets/layernotes/maths.woff2").exists()


def test_a_box_whose_title_has_curly_quotes_is_pointed_out(project):
    lines = [
        '??? note "A “good” one"',
        "??? note “Curly”",
        "!!! tip „Low“",
        "```\n??? note “In code”\n```",
        "Really??? He said “no”.",
    ]
    said = project.build({"a.py": answering(1), "a.md": "\n\n".join(lines)})
    assert re.findall(r"a\.md:(\d+): .* curly quotes", said) == ["3", "5"]


def test_every_fault_in_the_prose_names_its_line(project):
    faults = {
        "[[one.anwser]]": "Did you mean 'one.answer'?",
        "[[one.answer:zz]]": "'zz' cannot format 1",
        "$\\frac{1}$": "bad formula",
        "$\\nonsense$": "bad formula",
        "::: figure other": "no figure 'other'",
        "::: code experimnt": "Did you mean 'experiment'?",
        "::: diagram": "no model was traced",
        "::: claims": "no claims to place",
        "::: figur": "Did you mean 'figure'?",
        "$$ x": "never ends",
    }
    front = "---\nprerequisites: [bb]\ncover: none\n---\n"
    files = {
        "a.py": answering(1),
        "b.py": answering(1),
        "a.md": front + "\n\n".join(faults),
    }
    reports = dict(re.findall(r"a\.md:(\d+): (.*)", project.fails(files)))
    assert "no lesson 'bb'" in reports.pop("2")
    assert "no case 'none'" in reports.pop("3")
    for position, expected in enumerate(faults.values()):
        assert expected in reports[str(5 + 2 * position)]


def test_code_is_left_alone_whatever_is_in_it(project):
    chance = random.Random(0)
    pieces = [
        "$",
        "$$",
        "[[a.b]]",
        "::: x",
        "\\",
        "](x)",
        "{{",
        "<!--",
        "*",
        "x",
        " ",
        "<b>",
    ]
    snippets = [f"a{''.join(chance.choices(pieces, k=5))}z" for _ in range(120)]
    forms = ["`{}`", "`` {} ``", "```\n{}\n```", "~~~text\n{}\n~~~"]
    prose = "\n\n".join(chance.choice(forms).format(snippet) for snippet in snippets)
    project.build({"a.py": answering(1), "a.md": prose})
    text = project.text()
    assert [snippet for snippet in snippets if snippet not in text] == []


def test_an_author_s_words_stay_text(project):
    lesson = f"""
        {HOSTILE!r}
        # {HOSTILE}
        words = {HOSTILE!r}
        def verify():
            print(words)
            return [words]
        def experiment():
            made = figure(words, words, title=words, description=words)
            made["controlLabel"] = words
            second = dict(id="two", label=words, note=words)
            made["cases"].append(made["cases"][0] | second)
            return made
    """
    outline = "chapters:\n- title: <marquee>\n  lessons: a"
    project.build({"a.py": lesson, "a.md": "[[one.answer]]", "course.yml": outline})
    assert project.record()["title"] == HOSTILE
    assert f"<h1>{HOSTILE}</h1>" in html.unescape(
        re.sub(r' id="[^"]*"', "", project.html())
    )
    assert project.text().count(HOSTILE) >= 10
    for page in (*project.site.rglob("*.html"), *project.site.rglob("*.svg")):
        assert "<marquee" not in page.read_text("utf-8")


def test_links_pictures_and_terms(project):
    prose = "# T\n\n## Logits\n\n"
    prose += "[logits](../Two/INDEX.md), ![p](<my pic.png>), logits, logit."
    files = {"one/a.py": answering(1), "one/a.md": prose, "one/my pic.png": b"\x89PNG"}
    project.build(
        files | {"two/index.py": answering(2), "glossary.yml": "logit: A raw score."}
    )
    page = project.html("one/a")
    assert '<a href="../../two/index/">logits</a>' in page
    assert 'src="files/one/my%20pic.png"' in page
    assert (
        project.site / "lessons/one/a/files/one/my pic.png"
    ).read_bytes() == b"\x89PNG"
    assert re.findall(r'data-tip="A raw score.">(\w+)', page) == ["logits"]
    assert "A raw score." in project.text("glossary")
    assert project.answer("two/index") == 2


def test_the_longest_term_is_found_whatever_its_case():
    terms = ("key", "Key cache", "(un)embedding", "Échelle", "échelle log", "cache")
    site = SimpleNamespace(terms=dict.fromkeys(terms, "A meaning."))
    pattern = Terms(SimpleNamespace(site=site)).pattern
    text = "A KEY\ncache, keys, monkey, key-value, (un)embedding and Échelle log."
    found = ["KEY\ncache", "keys", "(un)embedding", "Échelle log"]
    assert [each[0] for each in pattern.finditer(text)] == found


@pytest.mark.parametrize(
    ("directory_urls", "target", "href"),
    [
        (True, "index.md", "../../../"),
        (True, "lessons/x/a/data.json", "data.json"),
        (True, "lessons/x/b c.md", "../b%20c/"),
        (False, "index.md", "../../index.html"),
        (False, "lessons/x/a/data.json", "a/data.json"),
    ],
)
def test_addresses(directory_urls, target, href):
    assert Addresses("lessons", directory_urls).href("lessons/x/a.md", target) == href
