"""The rules of docs/architecture.md on what may import what."""

import re
from graphlib import CycleError, TopologicalSorter

import pytest
from conftest import ROOT

# Each may import only itself and those before it.
LAYERS = [
    "model", "stats", "input", "transform", "rules", "remote", "detector", "run",
    "report", "study", "harness", "question", "cli", "embed", "lib", "main",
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

    def resolve(self, module, path):
        """Returns the module that defines what a path names, if it is ours."""
        for number, step in enumerate(path.split("::")):
            if step == "crate":
                module = ()
            elif step == "super":
                module = module[:-1]
            elif (*module, step) in self.files:
                module = (*module, step)
            elif step in self.names[module] and self.names[module][step] != step:
                module = self.resolve(module, self.names[module][step])
                if module is None or module[-1:] != (step,):
                    return module
            elif step != "self":
                return module if number else None
        return module

    def imports(self):
        """Returns each file with the files that define what it names."""
        graph = {}
        for module, code in self.code.items():
            # A module that is imported whole counts by what is taken from it.
            paths = [
                path
                for name, path in self.names[module].items()
                if (self.resolve(module, path) or ())[-1:] != (name,)
            ]
            paths += PATH_IN_CODE.findall(USE.sub("", code))
            found = {self.resolve(module, path) for path in paths} - {None, module}
            graph[self.files[module]] = {self.files[other] for other in found}
        return graph


@pytest.mark.parametrize("folder", ["src", "engine/src", "python/src"])
def test_imports_never_run_in_a_circle(folder):
    graph = Crate(ROOT / folder).imports()
    assert sum(map(len, graph.values())) >= len(graph), "too few were found"
    TopologicalSorter(graph).prepare()


def test_a_circle_would_be_found(tmp_path):
    (tmp_path / "lib.rs").write_text("mod a;\nmod b;\npub use self::{a::A, b::B};\n")
    (tmp_path / "a.rs").write_text("use crate::B;\n")
    (tmp_path / "b.rs").write_text("use super::a;\nfn f(_: a::A) {}\n")
    with pytest.raises(CycleError):
        TopologicalSorter(Crate(tmp_path).imports()).prepare()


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
