"""What the package may import."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import studio.listening

ROOT = Path(studio.listening.__file__).parent
SHARED = {"design", "json_files", "markup", "sitting", "study"}


def imported_parts(paths):
    """The modules and packages directly under `studio.listening` that these files import."""
    names = []
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path.name} has a relative import"
                names += [f"{node.module}.{alias.name}" for alias in node.names]
            elif isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
    return {name.split(".")[2] for name in names if name.startswith("studio.listening.")}


def test_the_packages_depend_one_way():
    assert imported_parts(ROOT.glob("design/*.py")) == {"design"}
    assert imported_parts(ROOT.glob("*.py")) <= SHARED
    for package in ("build", "serve", "analysis", "arena"):
        assert imported_parts(ROOT.glob(f"{package}/*.py")) - SHARED == {package}


@pytest.mark.slow
def test_the_package_imports_neither_torch_nor_gradio():
    paths = [path.relative_to(ROOT).with_suffix("") for path in ROOT.rglob("*.py") if path.stem != "__init__"]
    modules = [".".join(["studio.listening", *path.parts]) for path in paths]
    code = f"import sys, {', '.join(modules)}; assert not {{'torch', 'gradio'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
