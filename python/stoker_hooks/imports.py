"""Runs a function once a module has been imported."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Importing `typing` would slow every Python that the job starts.
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_waiting: dict[str, Callable[[], None]] = {}


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        then = _waiting.pop(self._spec.name, None)
        if then is not None:
            then()


class _Finder:
    """Lets the other finders find a module, and steps in front of its loader."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        then = _waiting.pop(name, None)  # Absent meanwhile, as other finders may ask us again.
        if then is None:
            return None
        try:
            for finder in list(sys.meta_path):
                spec = (
                    finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                )
                if spec is not None:
                    if hasattr(spec.loader, "exec_module"):
                        spec.loader = _Loader(spec)  # type: ignore[assignment]
                    return spec
            return None
        finally:
            _waiting[name] = then


_finder = _Finder()


def after_import(name: str, then: Callable[[], None]) -> None:
    if name in sys.modules:
        then()
        return
    _waiting[name] = then
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
