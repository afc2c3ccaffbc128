"""Turns an author's prose into a page's: typeset, linked, and with its numbers."""

import dataclasses
import functools
import re
import textwrap
from collections.abc import Callable
from typing import NamedTuple

import markdown
from markdown.inlinepatterns import HtmlInlineProcessor
from markupsafe import Markup

from layernotes.pages import links, maths, parser, pieces
from layernotes.pages.context import NotFound, PageContext
from layernotes.pages.formula_words import words_of
from layernotes.pages.html import render
from layernotes.pages.inline_svg.placing import inline
from layernotes.pages.page import fill
from layernotes.pages.references import Numbers
from layernotes.pages.terms import Terms

# Takes what follows `:::`, the lines under it, and the number of the `:::` line.
Placer = Callable[[str, str, int], str]

IN_BLOCKS = ("fenced_code", "tables")  # the extensions for a note or an explanation
TO_LATEX = str.maketrans({",": "{,}", "%": r"\%", "−": "-", "$": r"\$", "#": r"\#"})
SPAN = r"(</?span\b[^<>]*>)"


class Words(NamedTuple):
    html: Markup
    text: str  # with its numbers in place, and each formula as a line of characters


class Prose:
    def __init__(self, context: PageContext) -> None:
        self.context = context
        self.numbers, self.terms = Numbers(context), Terms(context)
        self._looking_ahead: list[tuple[int, pieces.Formula]] = []  # with its block

    def number_references(self) -> None:
        """Once the page is written, a reference to a later equation gets its number."""
        context = self.context
        context.blocks[:] = map(context.maths.with_numbers, context.blocks)
        for position, formula in self._looking_ahead:
            if maths.UNKNOWN_LABEL.search(context.blocks[position]):
                message = f"{_excerpt(formula.latex)} names no equation."
                context.notice(formula.line, f"{message} Give one that \\label.")

    def read(self, text: str, line: int) -> list[pieces.Piece]:
        """The pieces of the page's own Markdown."""
        extensions = self.context.site.host.extensions
        return parser.parse(text, extensions, line, self.terms.pattern)

    def as_markdown(self, text: str, found: list[pieces.Piece], place: Placer) -> str:
        return pieces.rewrite(text, found, functools.partial(self._replace, place))

    def as_html(self, text: str, line: int) -> Markup:
        """For Markdown that stands inside one of our blocks."""
        found = parser.parse(text, IN_BLOCKS, line)
        text = pieces.rewrite(text, found, functools.partial(self._replace, None))
        html = _in_block(text)
        return Markup(fill(html, self.context.blocks))

    def as_words(
        self, text: str, line_at: Callable[[int], int], one_line: bool = False
    ) -> Words:
        """For a figure's words. `line_at` gives the line of an offset in `text`."""
        html = self._with_placeholders(text, line_at, one_line)
        return Words(Markup(fill(html, self.context.blocks)), Markup(html).striptags())

    def as_paragraphs(self, text: str, line: int) -> str:
        """For a terminal: plain, but with its breaks, and with code in backticks."""
        html = self._with_placeholders(text, lambda _: line, one_line=False)
        parts = re.split(r"</(?:p|li|pre)>", re.sub(r"</?code[^>]*>", "`", html))
        return "\n\n".join(filter(None, (Markup(each).striptags() for each in parts)))

    def _with_placeholders(
        self, text: str, line_at: Callable[[int], int], one_line: bool
    ) -> str:
        found = [
            dataclasses.replace(piece, line=line_at(piece.start))
            for piece in parser.parse(
                text, IN_BLOCKS, words=None if one_line else self.terms.pattern
            )
        ]
        with self.terms.aside():
            text = pieces.rewrite(text, found, functools.partial(self._replace, None))
        if one_line:
            html = _line_converter().convert(" ".join(text.split()))
        else:
            html = _in_block(text)
        if html.startswith("<p>") and html.find("</p>") == len(html) - len("</p>"):
            html = html.removeprefix("<p>").removesuffix("</p>")
        return html

    def _replace(self, place: Placer | None, piece: pieces.Piece) -> str | None:
        """`place` is given for the page's own Markdown, and not inside a block."""
        try:
            return self._replacement(place, piece)
        except NotFound as error:
            self.context.cannot_read(piece.line, str(error))
            return None

    def _replacement(self, place: Placer | None, piece: pieces.Piece) -> str | None:
        context = self.context
        match piece:
            case pieces.Directive() if place:
                placed = place(piece.request, piece.under, piece.line)
                return textwrap.indent(f"\n{placed}\n", piece.indent)
            case pieces.Reference():
                number = self.numbers.find(piece.name)
                html = render("number", number=number)
                return context.blocks.inline(html, number.text)
            case pieces.Formula():
                return self._formula(piece)
            case pieces.SvgImage():
                if placeholder := inline(piece, context, self.numbers):
                    return placeholder
                path = links.follow(piece, context, bool(place))
                return path and piece.before + path + piece.after
            case pieces.Link():
                return links.follow(piece, context, bool(place) and not piece.in_html)
            case pieces.Word():
                return self.terms.explain(piece.match)
            case pieces.EscapedDollar():
                return "&#36;"
            case pieces.CurlyTitle():
                message = "this box stays as text, since its title has curly quotes."
                context.notice(piece.line, f'{message} Use straight ones: "Title".')
            case pieces.Unclosed(opening="$$"):
                context.cannot_read(
                    piece.line, "this formula never ends. Close it with $$."
                )
            case pieces.Unclosed():
                message = f"{_excerpt(piece.opening)} never ends, and stays as text."
                context.notice(piece.line, f"{message} Close it with {piece.closing}.")
        return None

    def _formula(self, formula: pieces.Formula) -> str | None:
        latex = parser.REFERENCE.sub(self._number_in_latex, formula.latex)
        try:
            markup = self.context.maths.mathml(latex, formula.display)
        except maths.BadFormula as error:
            message = f"bad formula {_excerpt(formula.latex)}: {error}"
            if formula.in_dollars:
                self.context.cannot_read(formula.line, message)
            else:  # Markdown has its own meaning for a backslash, which may be meant
                self.context.notice(formula.line, f"{message} It stays as text.")
            return None
        if maths.UNKNOWN_LABEL.search(markup):
            self._looking_ahead.append((len(self.context.blocks), formula))
        if not markup:
            return formula.stop
        if formula.display:
            markup = render("formula", markup=markup)
        elif formula.stop:  # or a line could begin with it
            markup = render("unbroken", markup=markup, stop=formula.stop)
        return self.context.blocks.inline(markup, words_of(markup))

    def _number_in_latex(self, found: re.Match[str]) -> str:
        return f"{{{self.numbers.find(found[1]).text.translate(TO_LATEX)}}}"


@functools.lru_cache(maxsize=256)  # an edit leaves most captions and notes as they were
def _in_block(text: str) -> str:
    return markdown.markdown(text, extensions=IN_BLOCKS)


def _line_converter() -> markdown.Markdown:
    """In a title or a label, "1. Score" is no list and "<eos>" is no tag."""
    converter = markdown.Markdown()
    converter.preprocessors.deregister("html_block")
    converter.inlinePatterns.register(HtmlInlineProcessor(SPAN, converter), "html", 90)
    for block in ("hashheader", "hr", "olist", "ulist", "quote", "reference"):
        converter.parser.blockprocessors.deregister(block)
    return converter


def _excerpt(typed: str) -> str:
    return " ".join(typed.split())[:60]
