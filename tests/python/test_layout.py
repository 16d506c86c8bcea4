"""The rules of docs/architecture.md on what may import what."""

import re
from graphlib import CycleError, TopologicalSorter

import pytest
from conftest import ROOT

# Each may import only itself and those before it.
LAYERS = [
    "model", "stats", "input", "transform", "plant", "rules", "remote", "detector",
    "run", "report", "study", "harness", "evade", "question", "cli", "embed",
    "lib", "main",
]  # fmt: skip
USE = re.compile(r"^(pub(?:\(\w+\))? )?use ([^;]+);", re.MULTILINE)
PATH_IN_CODE = re.compile(r"\b(?:\w+::)+\w+")


def expand(tree):
    """Turns `a::{b, c as d}` into ("a::b", "b") and ("a::c", "d")."""
    tree = re.sub(r"\s+", " ", tree)
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        items = [
            group[1] + item.strip() for item in group[2].split(",") if item.strip()
        ]
        tree = tree[: group.start()] + ",".join(items) + tree[group.end() :]
    for item in filter(str.strip, tree.split(",")):
        path, _, alias = item.strip().partition(" as ")
        path = path.removesuffix("::self")
        yield path, alias or path.split("::")[-1]


class Crate:
    def __init__(self, folder):
        self.files, self.code, self.names = {}, {}, {}
        for file in folder.rglob("*.rs"):
            module = file.relative_to(folder).with_suffix("").parts
            module = module[:-1] if module[-1] in ("mod", "lib") else module
            code = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
            self.files[module] = file.relative_to(folder)
            self.code[module] = re.sub(r"^\s*//.*", "", code, flags=re.MULTILINE)
            self.names[module] = {
                name: path
                for _, tree in USE.findall(self.code[module])
                for path, name in expand(tree)
            }

    def resolve(self, module, path, passed):
        """Returns the module that defines what a path names, if it is ours.

        Adds to `passed` the modules whose re-exports lead there.
        """
        for number, step in enumerate(path.split("::")):
            if step == "crate":
                module = ()
            elif step == "super":
                module = module[:-1]
            elif (*module, step) in self.files:
                module = (*module, step)
            elif step in self.names[module] and self.names[module][step] != step:
                passed.add(module)
                module = self.resolve(module, self.names[module][step], passed)
                if module is None or module[-1:] != (step,):
                    return module
            elif step != "self":
                return module if number else None
        return module

    def imports(self):
        """Returns each file with the files that define or re-export what it names."""
        graph = {}
        for module, code in self.code.items():
            # A module that is imported whole counts by what is taken from it.
            paths = [
                path
                for name, path in self.names[module].items()
                if (self.resolve(module, path, set()) or ())[-1:] != (name,)
            ]
            paths += PATH_IN_CODE.findall(USE.sub("", code))
            passed = set()
            found = {self.resolve(module, path, passed) for path in paths}
            # Within a folder, its own re-exports are only a way to a sibling.
            found |= {other for other in passed if module[: len(other)] != other}
            found -= {None, module}
            graph[self.files[module]] = {self.files[other] for other in found}
        return graph


@pytest.mark.parametrize("folder", ["src", "engine/src", "python/src"])
def test_imports_never_run_in_a_circle(folder):
    graph = Crate(ROOT / folder).imports()
    assert sum(map(len, graph.values())) >= len(graph), "too few were found"
    TopologicalSorter(graph).prepare()


def made_up(folder, files):
    """Returns the imports of a crate of these files."""
    for name, code in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(code)
    return Crate(folder).imports()


@pytest.mark.parametrize(
    "files",
    [
        {
            "lib.rs": "pub use self::{a::A, b::B};",
            "a.rs": "use crate::B;",
            "b.rs": "use super::a;\nfn f(_: a::A) {}",
        },
        # The file that defines `Row` imports nothing.
        {
            "lib.rs": "",
            "source.rs": "use super::table::Row;",
            "table/mod.rs": "pub use self::row::Row;\nuse super::source::Source;",
            "table/row.rs": "pub struct Row;",
        },
    ],
)
def test_a_circle_would_be_found(tmp_path, files):
    with pytest.raises(CycleError):
        TopologicalSorter(made_up(tmp_path, files)).prepare()


def between_questions(graph):
    def question(file):
        is_in_one = file.parts[0] == "question" and len(file.parts) > 2
        return file.parts[1] if is_in_one else None

    return [
        f"{file} imports {other}"
        for file, others in graph.items()
        for other in others
        if question(file) and question(other) not in (None, question(file))
    ]


def test_no_question_imports_another():
    assert between_questions(Crate(ROOT / "src").imports()) == []


def test_an_import_of_another_question_would_be_found(tmp_path):
    files = {
        "lib.rs": "",
        "question/mod.rs": "pub use self::b::Plan;",
        "question/request.rs": "",
        "question/a/mod.rs": "use super::{Plan, request::Request};",
        "question/b/mod.rs": "use self::tally::Tally;",
        "question/b/tally.rs": "",
    }
    assert between_questions(made_up(tmp_path, files)) == [
        "question/a/mod.rs imports question/b/mod.rs"
    ]


def test_a_folder_imports_only_those_before_it():
    def layer(file):
        return LAYERS.index(file.parts[0].removesuffix(".rs"))

    upward = [
        f"{file} imports {other}"
        for file, others in Crate(ROOT / "src").imports().items()
        for other in others
        if layer(other) > layer(file)
    ]
    assert upward == []
