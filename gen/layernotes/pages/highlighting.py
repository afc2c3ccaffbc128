"""Python source as coloured pieces, line by line."""

import functools
import html
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

CLASSES = {
    Comment: "c",
    Keyword: "k",
    Operator.Word: "k",
    String: "s",
    Number: "m",
    Name.Function: "nf",
    Name.Class: "nf",
    Name.Decorator: "nf",
    Name.Builtin: "nb",
}


@dataclass
class Line:
    pieces: list[tuple[str, str]] = field(default_factory=list)  # a class, and text

    @functools.cached_property
    def text(self) -> str:
        return "".join(text for _, text in self.pieces)

    @functools.cached_property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @functools.cached_property
    def is_comment(self) -> bool:
        return [kind for kind, text in self.pieces if text.strip()] == ["c"]

    def html(self, skip: int, links: dict[tuple[int, str], str]) -> Markup:
        """`skip` takes off indentation. `links` map a column and a name to an id."""
        parts, column = [], 0
        for kind, text in self.pieces:
            anchor = links.get((column, text))
            cut = min(max(0, skip - column), len(text) - len(text.lstrip()))
            column += len(text)
            text = html.escape(text[cut:], quote=False)
            if anchor:
                text = f'<a href="#{anchor}">{text}</a>'
            parts.append(f'<span class="{kind}">{text}</span>' if kind else text)
        return Markup("".join(parts))


@functools.lru_cache(maxsize=64)
def highlight(source: str) -> list[Line]:
    lines = [Line()]
    for _, token, text in PythonLexer().get_tokens_unprocessed(f"{source}\n"):
        first, *rest = text.split("\n")
        lines[-1].pieces.append((_class_of(token), first))
        lines += [Line([(_class_of(token), part)]) for part in rest]
    for line in lines:
        line.pieces = [piece for piece in line.pieces if piece[1]]
    return lines


@functools.cache
def _class_of(token: Any) -> str:
    return next((name for kind, name in CLASSES.items() if token in kind), "")
