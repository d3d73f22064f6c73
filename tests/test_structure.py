"""What keeps the package easy to find one's way in."""

import ast
import inspect
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import kinelex as kx

ROOT = Path(kx.__file__).parent
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in ROOT.rglob("*.py")
}
PACKAGES = [kx, kx.descriptors, kx.evaluation, kx.export, kx.io, kx.plot, kx.project]
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in PACKAGES
    for name in package.__all__
    if callable(getattr(package, name))
}


def imported_by(tree):
    """Wherever the import stands, in a function or under TYPE_CHECKING too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name if name in MODULES else node.module for name in names)


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name.lstrip("_") for tree in MODULES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_no_files_import_each_other_in_a_circle():
    imports = {name: set(imported_by(tree)) & MODULES.keys() for name, tree in MODULES.items()}
    assert len(list(TopologicalSorter(imports).static_order())) == len(MODULES)  # a circle raises, and is named


@pytest.mark.parametrize("name", PUBLIC)
def test_help_is_enough_for_everything_public_and_the_api_page_lists_it(name):
    thing = PUBLIC[name]
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text()
    assert name.rpartition(".")[2] in page
    text = inspect.getdoc(thing)
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        assert "Parameters\n---" in text or "Attributes\n---" in text
    for member, value in vars(thing).items() if inspect.isclass(thing) else ():
        if not member.startswith("_") and (inspect.isroutine(value) or isinstance(value, property)):
            assert inspect.getdoc(getattr(thing, member)), member
