"""Let a package offer names whose modules are imported only on first use."""

import sys
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any


def lazy_exports(package: str, **modules: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return a package's `__getattr__` and `__dir__`. `modules` gives the module of each name, within the package."""

    def load(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve_name(f"{package}.{modules[name]}:{name}")

    return load, lambda: sys.modules[package].__all__
