"""Explains each of the glossary's terms where the prose first uses it."""

import contextlib
import functools
import re
from collections import defaultdict
from collections.abc import Iterator

from layernotes.pages.context import PageContext
from layernotes.pages.html import render
from layernotes.text import slug


class Terms:
    def __init__(self, context: PageContext) -> None:
        self.context, terms = context, context.site.terms
        self.pattern = _pattern(tuple(terms)) if any(terms) else None
        self._unexplained = {term.casefold(): terms[term] for term in terms}

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        """A reader may never see a case's note, so its terms stay unexplained."""
        unexplained = dict(self._unexplained)
        yield
        self._unexplained = unexplained

    def explain(self, match: re.Match[str]) -> str | None:
        """Takes a match of `pattern`. A term that has been explained gives None."""
        term = " ".join(match["term"].casefold().split())
        if not (meaning := self._unexplained.pop(term, None)):
            return None
        glossary = self.context.href(self.context.site.glossary_page)
        href = f"{glossary}#term-{slug(term)}"
        html = render("term", words=match[0], meaning=meaning, href=href)
        return self.context.blocks.inline(html, match[0])


@functools.lru_cache(maxsize=2)
def _pattern(terms: tuple[str, ...]) -> re.Pattern[str]:
    """A word is tried only against the terms with its initial, longest first."""
    by_initial = defaultdict(list)
    for term in sorted(filter(None, terms), key=len, reverse=True):
        by_initial[term[0].casefold()].append(term)
    any_term = "|".join(
        f"(?={_spelling(group[0][0])})(?:{'|'.join(map(_spelling, group))})"
        for group in by_initial.values()
    )
    return re.compile(rf"(?<![\w-])(?P<term>{any_term})s?(?![\w-])", re.IGNORECASE)


def _spelling(words: str) -> str:
    return re.escape(words).replace(r"\ ", r"\s")
