"""Imports follow the table of packages in docs/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "cronledger"
TABLE = (ROOT / "docs" / "architecture.md").read_text().partition("## Packages")[2].partition("\n## ")[0]
ORDER = [name for cell in re.findall(r"(?m)^\| (`[^|]*)", TABLE) for name in re.findall(r"`(\w+)`", cell)]
#: The package or top-level module of each file. `__init__` and `__main__` stand above them all.
PACKAGES = {
    path: package
    for path in SOURCE.rglob("*.py")
    if not (package := path.relative_to(SOURCE).parts[0].removesuffix(".py")).startswith("__")
}


def imported_by(path):
    """Imports inside functions count too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                yield from re.findall(r"^cronledger\.(\w+)", prefix + alias.name)


def test_the_table_lists_every_package_once():
    assert sorted(ORDER) == sorted(set(PACKAGES.values()))


def test_imports_point_down_the_table_or_rightwards_in_a_row():
    upward = [
        f"{path.relative_to(SOURCE)} imports {other}"
        for path, package in PACKAGES.items()
        for other in imported_by(path)
        if ORDER.index(other) < ORDER.index(package)
    ]
    assert upward == []
