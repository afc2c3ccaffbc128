"""Asks Python-Markdown what it makes of given places in a text.

Python-Markdown keeps no positions. So a numbered mark goes in at each place, the text
is converted as its page will be, and the HTML shows where each mark has landed.
"""

import enum
import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from html.parser import HTMLParser

import markdown

Extensions = tuple[str, ...]

# A letter that nobody types. To Markdown, a mark is only a part of some word.
LETTER = "\N{CYRILLIC LETTER MULTIOCULAR O}"
MARK = re.compile(rf"{LETTER}(\d+){LETTER}")
ADDRESS_ATTRIBUTES = ("href", "xlink:href", "src", "srcset", "poster", "data")
VOID_TAGS = {"br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"}
FENCES = {
    # Colouring the code would take time, and tell us nothing.
    "pymdownx.highlight": {"use_pygments": False},
    # A fence is code whatever its options, which may be meant for another plugin.
    "pymdownx.superfences": {"relaxed_headers": True},
}


class Setting(enum.IntEnum):
    """What surrounds a place. Of two that are nested, the greater holds."""

    TEXT = enum.auto()
    TITLE = enum.auto()
    LINK = enum.auto()
    CODE = enum.auto()


SETTINGS = {
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], Setting.TITLE),
    **dict.fromkeys(["summary", "label", "button"], Setting.TITLE),
    "a": Setting.LINK,
    **dict.fromkeys(["code", "pre", "samp", "math"], Setting.CODE),
    **dict.fromkeys(["script", "style", "textarea"], Setting.CODE),
}


@dataclass
class Landings:
    """By offset in the text. A place in a comment, say, is in neither."""

    settings: dict[int, Setting] = field(default_factory=dict)
    addresses: dict[int, str] = field(default_factory=dict)


def locate(text: str, offsets: Iterable[int], extensions: Extensions) -> Landings:
    reader = _LandingReader()
    if cuts := sorted(set(offsets)):
        text = text.replace(LETTER, "o")
        marked = [
            f"{text[start:end]}{LETTER}{end}{LETTER}"
            for start, end in itertools.pairwise([0, *cuts])
        ]
        reader.feed(_converted("".join(marked) + text[cuts[-1] :], extensions))
        reader.close()
    return reader.landings


@functools.lru_cache(maxsize=256)  # an edit leaves most captions and notes as they were
def _converted(text: str, extensions: Extensions) -> str:
    return markdown.markdown(
        text, extensions=[*extensions, *FENCES], extension_configs=FENCES
    )


class _LandingReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.landings = Landings()
        self._open = [("", Setting.TEXT)]
        self._depths = Counter[str]()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name in ADDRESS_ATTRIBUTES:
                self._note_addresses(name, value)
        if tag not in VOID_TAGS:
            is_title = ("class", "admonition-title") in attrs
            own = Setting.TITLE if is_title else SETTINGS.get(tag, Setting.TEXT)
            self._open.append((tag, max(own, self._open[-1][1])))
            self._depths[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        """Also closes what was left open inside, such as a token written as <eos>."""
        depth = self._depths[tag]
        while depth and self._depths[tag] == depth:
            self._depths[self._open.pop()[0]] -= 1

    def handle_data(self, data: str) -> None:
        for offset in MARK.findall(data):
            self.landings.settings[int(offset)] = self._open[-1][1]

    def _note_addresses(self, attribute: str, value: str) -> None:
        is_list = attribute == "srcset"
        for address in re.split(r"[\s,]+", value) if is_list else [value]:
            if mark := MARK.search(address):
                self.landings.addresses[int(mark[1])] = MARK.sub("", address).strip()
