"""What one build made of a course."""

import posixpath
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from layernotes.cache import Cache
from layernotes.course.course import Course
from layernotes.course.lesson import name_key
from layernotes.course.projects import Project
from layernotes.faults import Problem
from layernotes.pages.addresses import Addresses
from layernotes.pages.glossary import Entry, glossary_entries
from layernotes.pages.page import Card
from layernotes.site import navigation, statics
from layernotes.site.libraries import Libraries
from layernotes.site.store import StoredPage


@dataclass
class Site:
    course: Course
    addresses: Addresses
    cache: Cache
    libraries: Libraries
    lessons: dict[str, StoredPage] = field(default_factory=dict)  # by name
    indexes: list[StoredPage] = field(default_factory=list)

    @property
    def pages(self) -> list[StoredPage]:
        return [*self.lessons.values(), *self.indexes]

    @property
    def cards(self) -> dict[str, Card]:
        return {name: stored.page.card for name, stored in self.lessons.items()}

    @property
    def problems(self) -> list[Problem]:
        return [problem for stored in self.pages for problem in stored.problems]

    @property
    def warnings(self) -> list[Problem]:
        found = (warning for each in self.pages for warning in each.page.warnings)
        return [*self.course.notices, *(x.under(self.course.root) for x in found)]

    @property
    def has_bugs(self) -> bool:
        return any(card.bugs for card in self.cards.values())

    @cached_property
    def glossary(self) -> list[Entry]:
        return glossary_entries(self.course)

    @cached_property
    def glossary_page(self) -> str:
        return self.addresses.page(self.vacant_name("glossary"))

    @cached_property
    def bug_index_page(self) -> str:
        return self.addresses.page(self.vacant_name("bug-index"))

    @cached_property
    def practice_page(self) -> str:
        return self.addresses.page(self.vacant_name("find-the-bug"))

    def project_page(self, project: Project) -> str:
        return self.addresses.page(self.vacant_name(project.name))

    def navigation(self) -> navigation.Entries:
        lessons = navigation.of_course(self.course, self.addresses)
        return [*lessons, *(stored.page.path for stored in self.indexes)]

    def write_assets(
        self, folder: Path, link: bool = False, kept: tuple[str, ...] = ()
    ) -> None:
        """`link` is for a site in a temporary folder, which nobody will edit.

        `kept` are folders that already hold their files.
        """
        statics.write_styles_and_scripts(folder)
        if any(stored.has_maths for stored in self.pages):
            statics.write_maths_font(folder, self.cache)
        if any(stored.page.is_live for stored in self.pages):
            self.libraries.write(folder, link)
        holders = {name: stored for stored in self.pages for name in stored.assets}
        due = [name for name in holders if not name.startswith(kept)]
        for parent in set(map(posixpath.dirname, due)):
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for name in due:
            (folder / name).write_bytes(holders[name].asset(name))

    def vacant_name(self, name: str) -> str:
        """One of our own pages gives way to a lesson of the same name."""
        while name in (name_key(lesson.name) for lesson in self.course.lessons):
            name += "-page"
        return name
