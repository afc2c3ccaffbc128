"""A known bug's run leaves no trace in the author's files."""

import pytest

from layernotes.course.course import read_course
from layernotes.record import Bug
from layernotes.runner.attempt import Attempt
from layernotes.runner.options import RunOptions
from layernotes.runner.plan import plan
from layernotes.snapshot import Snapshot

# Each saves `n` at `path`, and gives back what it then finds there.
WAYS = {
    "text": "path.write_text(str(n)); return int(path.read_text())",
    "append": "print(n, file=open(path, 'a')); return int(open(path).read()[-2])",
    "torch": "torch.save(n, f=path); return torch.load(path)",
    "renamed": (
        "(new := path.with_name('new')).write_text(str(n)); new.replace(path)\n"
        "    return int(path.read_text())"
    ),
    "removed": "path.unlink(True); path.with_suffix(f'.{n}').touch(); return n",
    "folder": (
        "shutil.rmtree(path, ignore_errors=True); (path / str(n)).mkdir(parents=True)\n"
        "    return n"
    ),
    "sqlite": (
        "db = sqlite3.connect(path); db.execute(f'pragma user_version = {n}')\n"
        "    return db.execute('pragma user_version').fetchone()[0]"
    ),
}
UNSEEN_WAYS = {
    "child": "os.system(f'echo {n} > {path}'); return int(path.read_text())",
    "safetensors": (
        "from safetensors.torch import save_file\n"
        "    save_file({'n': torch.ones(n)}, path); return n"
    ),
}
LESSON = """\
import os, shutil, sqlite3, torch
from pathlib import Path
{ways}
def verify():
    n = 1 + 2
    found = {{save(n, {folder} / save.__name__) for save in [{names}]}}
    assert min(found) == max(found) == 3
    yield "It reaches three"
"""
BUG = "---\nbugs: {title: Wrong, find: 1 + 2, replace: 1 + 4}\n---\n"


def broken_run(project):
    (lesson,) = read_course(project.root / "models").lessons
    (broken,) = plan(lesson, RunOptions(), Snapshot(lesson.root)).bugs
    return Bug.model_validate_json(Attempt(broken.job, 60, dict).run().answer)


def everything(root):
    return {
        (path.parent.name, path.name, path.is_file() and path.read_bytes())
        for path in root.rglob("*")
    }


@pytest.mark.parametrize(
    ("folder", "ways"),
    [
        ("Path('runs')", WAYS | UNSEEN_WAYS),
        ("Path(__file__).resolve().parent", WAYS | UNSEEN_WAYS),
        ("Path('linked')", WAYS | UNSEEN_WAYS),
        ("Path('../out')", WAYS),
        ("Path('{root}/out')", WAYS),
    ],
    ids=["relative", "by its file", "through a link", "outside", "absolute"],
)
def test_the_right_run_s_files_stay(project, folder, ways):
    lesson = LESSON.format(
        ways="\n".join(
            f"def _{name}(n, path):\n    {code}" for name, code in ways.items()
        ),
        names=", ".join(f"_{name}" for name in ways),
        folder=folder.format(root=project.root),
    )
    project.write({"out/keep": "", "models/runs/keep": "", "models/a.py": lesson})
    (project.root / "models/linked").symlink_to(project.root / "out")
    project.call("check", "models")
    right = everything(project.root)
    assert sum(name.startswith("_") for _, name, _ in right) == len(ways)

    project.lessons({"a.md": BUG})
    assert broken_run(project).message == "AssertionError: expected 5 to equal 3"
    assert everything(project.root) - right == {("models", "a.md", BUG.encode())}
    assert right <= everything(project.root)


def test_a_dangling_link_makes_no_folder(project):
    lesson = """
        from pathlib import Path
        def verify():
            assert not Path("gone").exists(), "the folder is there"
            assert 1 + 2 == 3, "the sum is wrong"
            yield "It reaches three"
    """
    project.lessons({"a.py": lesson, "a.md": BUG})
    (project.root / "models/latest.pt").symlink_to("gone/weights.pt")
    assert "the sum is wrong" in broken_run(project).message
