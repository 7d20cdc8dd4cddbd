"""Finds the line of the user's own code behind a call."""

from __future__ import annotations

import functools
import os
import sys
from types import CodeType, FrameType, FunctionType, MethodType
from typing import NamedTuple

OUR_FOLDER = os.path.dirname(__file__) + os.sep
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
# They make loaders and save models for the user, and may be installed anywhere.
_FRAMEWORKS = {
    "stoker",
    "torch",
    "accelerate",
    "transformers",
    "lightning",
    "lightning_fabric",
    "pytorch_lightning",
    "tqdm",
}


class Site(NamedTuple):
    file: str
    line: int
    function: str


def _is_plumbing(file: str) -> bool:
    """PyTorch, Python itself or stoker: never the answer to "where?"."""
    if file.startswith((OUR_FOLDER, "<frozen")) or "-packages/torch/" in file:
        return True
    return file.startswith(_STANDARD_LIBRARY) and "-packages/" not in file


def _site(code: CodeType, line: int) -> Site:
    file = code.co_filename
    name = getattr(code, "co_qualname", code.co_name)
    return Site(file if file.startswith("<") else os.path.abspath(file), line, name)


def caller() -> Site | None:
    """The innermost frame outside installed packages or, failing that, outside PyTorch."""
    in_package = None
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        file = frame.f_code.co_filename
        if not _is_plumbing(file):
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if "-packages/" not in file and package not in _FRAMEWORKS:
                return _site(frame.f_code, frame.f_lineno or 0)
            in_package = in_package or _site(frame.f_code, frame.f_lineno or 0)
        frame = frame.f_back
    return in_package


def innermost() -> Site:
    """The innermost frame that is not the hooks' own, with its file as Python has it."""
    frame = sys._getframe(1)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(OUR_FOLDER):
        frame = frame.f_back
    return _site(frame.f_code, frame.f_lineno or 0)._replace(file=frame.f_code.co_filename)


def definition(function: object) -> Site | None:
    """Of a function, a method, a partial or a callable object."""
    if isinstance(function, functools.partial):
        function = function.func
    if not isinstance(function, (FunctionType, MethodType)):
        function = type(function).__call__
    code = getattr(function, "__code__", None)
    if not isinstance(code, CodeType) or _is_plumbing(code.co_filename):
        return None
    return _site(code, code.co_firstlineno)
