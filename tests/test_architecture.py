import ast
from pathlib import Path

import networkx as nx
import pytest

import bandit_abm

PACKAGE = Path(bandit_abm.__file__).parent
# A module may import its own layer and those before it.
LAYERS = [
    "errors measures",
    "spec",
    "data",
    "world",
    "agents",
    "population config collector entry lineages model",
    "engine",
    "charts",
    "experiments",
    "logs studies dashboard",
    "cli __main__",
]
LAYER_OF = {name: i for i, layer in enumerate(LAYERS) for name in layer.split()}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("name", [path.stem for path in sorted(PACKAGE.glob("[a-z]*"))])
def test_imports_point_one_way(name):
    for file in [*PACKAGE.glob(f"{name}.py"), *PACKAGE.glob(f"{name}/**/*.py")]:
        for package, *inside in imports(file):
            if package == "bandit_abm" and inside != ["__version__"]:
                assert LAYER_OF[inside[0]] <= LAYER_OF[name], (file, inside)
            assert package not in ("numba", "llvmlite") or name == "engine", file


def test_no_modules_import_each_other_in_a_circle():
    files = {file.relative_to(PACKAGE.parent).with_suffix("").parts: file for file in PACKAGE.rglob("*.py")}
    graph = nx.DiGraph()
    for module, file in files.items():
        for path in map(tuple, imports(file)):
            homes = [home for home in (path, path[:-1], (*path[:-1], "__init__")) if home in files]
            graph.add_edges_from((module, home) for home in homes[:1])
    assert graph.number_of_edges() > 200
    assert next(nx.simple_cycles(graph), None) is None


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("from bandit_abm import TestbedModel, compare; TestbedModel().step()", "numba matplotlib solara duckdb"),
        ("import bandit_abm.cli", "mesa numpy pandas pydantic"),
    ],
)
def test_heavy_libraries_load_only_when_needed(python, code, heavy):
    assert python("-c", f"import sys; {code}; print(set({heavy.split()}) & set(sys.modules))").stdout == "set()\n"
