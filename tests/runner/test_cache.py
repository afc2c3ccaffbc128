import shutil

import pytest

from layernotes import cache
from layernotes.runner import runner
from support import answering

READERS = {
    "open": "int(open('data/n.txt').read())",
    "pathlib": "int(__import__('pathlib').Path('data/n.txt').read_text())",
    "numpy": "int(__import__('numpy').loadtxt('data/n.txt'))",
    "late import": "__import__('data.n').n.N",
}


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_it_follows_what_a_lesson_reads(project, reader):
    project.lessons({"a.py": answering(reader), "b.py": answering(0)})
    project.build({"data/n.txt": "1", "data/n.py": "N = 1"})
    assert project.runs() == ["a.py", "b.py"]
    project.build({"data/n.txt": "2", "data/n.py": "N = 2"})
    assert (project.answer(), project.runs()) == (2, ["a.py"])


def test_it_follows_a_listed_folder_and_declared_data(project):
    listing = answering("len(__import__('glob').glob('data/*'))")
    unseen = answering("int(__import__('os').popen('cat n.txt').read())")
    files = {"a.py": listing, "b.py": unseen, "b.md": "---\ndata: '*.txt'\n---\n"}
    project.build(files | {"data/1": "", "n.txt": "1"})
    project.build({"data/2": "", "n.txt": "5"})
    assert (project.answer("a"), project.answer("b")) == (2, 5)


def test_a_lesson_may_list_the_models_folder_itself(project):
    project.build({"a.py": answering("len(__import__('os').listdir())")})
    project.build({"n.txt": ""})
    assert project.answer() == 2


def test_a_file_elsewhere_is_followed_and_its_place_is_not_published(project):
    project.write({"private/n.txt": "1"})
    project.build({"a.py": answering("int(open('../private/n.txt').read())")})
    project.write({"private/n.txt": "2"})
    project.build()
    assert (project.answer(), project.record()["data_files"]) == (2, ["../n.txt"])


def test_where_downloads_are_kept_makes_no_difference(project, monkeypatch):
    project.write({"downloads/n.txt": "1"})
    reader = "int(open(os.environ['HF_HOME'] + '/n.txt').read())"
    project.lessons({"a.py": answering(reader, "import os")})
    for home in ("downloads", "gone"):
        monkeypatch.setenv("HF_HOME", str(project.root / home))
        project.shell("layernotes", "build", "models")
        shutil.rmtree(project.root / "downloads", ignore_errors=True)
    assert (project.runs(), project.record()["data_files"]) == (["a.py"], [])


def test_a_new_module_that_shadows_another_is_noticed(project):
    project.build(
        {"part/a.py": answering("N", "from size import N"), "size.py": "N = 1"}
    )
    project.build({"part/size.py": "N = 2"})
    assert project.answer("part/a") == 2


def test_what_runs_again(project, monkeypatch):
    project.build({"a.py": answering(1)})
    project.runs()
    project.build({"a.md": "---\ntitle: New\n---\nWords."})
    assert (project.runs(), project.record()["title"]) == ([], "New")
    for flags in (["--fresh"], ["--seed", "1"]):
        project.build({}, *flags)
        assert project.runs() == ["a.py"]
    monkeypatch.setattr(runner, "installed", lambda package: "99")
    project.build()
    assert project.runs() == ["a.py"]


def test_a_failure_is_never_kept(project):
    project.fails({"a.py": answering("object()")})
    project.fails()
    assert project.runs() == ["a.py", "a.py"]


@pytest.mark.parametrize("damage", [b"", b"{}", b"\xff" * 99])
def test_a_damaged_entry_is_a_miss(project, damage):
    project.build({"a.py": answering(7)})
    for entry in cache.Cache().folder.rglob("*.json"):
        entry.write_bytes(entry.read_bytes()[:40] + damage)
    project.build()
    assert (project.answer(), project.runs()) == (7, ["a.py", "a.py"])


def test_shards_filled_apart_merge_and_move(project, tmp_path, monkeypatch):
    project.lessons(
        {f"{name}.py": answering("N", "from size import N") for name in "abc"}
    )
    project.lessons({"size.py": "N = 3"})
    for shard, expected in (("1", ["a.py", "c.py"]), ("2", ["b.py"])):
        monkeypatch.setenv("LAYERNOTES_CACHE", str(tmp_path / shard))
        project.call("check", "models", "--shard", f"{shard}/2")
        assert project.runs() == expected
        shutil.copytree(tmp_path / shard, tmp_path / "merged", dirs_exist_ok=True)

    monkeypatch.setenv("LAYERNOTES_CACHE", str(tmp_path / "merged"))
    clone = type(project)(project.root.rename(tmp_path / "a clone"))
    clone.build()
    assert (clone.answer("b"), clone.runs()) == (3, [])
    for entry in (tmp_path / "merged").rglob("*.json"):
        assert str(clone.root) not in entry.read_text()


def test_stale_entries_are_pruned(project, monkeypatch):
    store = cache.Cache()
    for version in range(10):
        store.put("runs", "a.py", str(version), version)
    assert len(list(store.folder.rglob("*.json"))) == cache.VERSIONS_KEPT
    (store.folder / "notes.txt").write_text("not ours")
    store.prune()
    assert len(list(store.folder.rglob("*.json"))) == cache.VERSIONS_KEPT
    monkeypatch.setattr(cache, "UNUSED_DAYS", -1)
    store.prune()
    assert [path.name for path in store.folder.rglob("*.*")] == ["notes.txt"]


def test_a_build_of_hits_imports_neither_torch_nor_matplotlib(project, monkeypatch):
    project.build({"a.py": answering(1), "a.md": "$x$"})
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")  # a worker would inherit it
    imports = project.shell("layernotes", "build", "models").stderr.split()
    assert "mkdocs" in imports
    assert not {"torch", "matplotlib"} & set(imports)


def test_one_edit_loads_only_what_it_needs(project, monkeypatch):
    lesson = """
        import sys, torch

        # tensorviz: input=1,2
        class Net(torch.nn.Tanh): ...

        def experiment():
            torch.testing.assert_close(1.0, 1.0)
            return figure(str({"sympy", "torch.distributed.tensor"} & set(sys.modules)))
    """
    project.build({"a.py": lesson})
    project.lessons({"a.py": lesson.replace("1.0", "2.0")})
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imports = project.shell("layernotes", "build", "models").stderr.split()
    assert (project.answer(), len(project.record()["models"])) == ("set()", 1)
    assert {"matplotlib", "wasmtime"} & set(imports) == {"matplotlib"}
