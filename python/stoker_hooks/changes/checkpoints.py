"""`torch.save` in the background.

What is saved is a snapshot. A file appears whole or not at all, and whatever could see it waits for
it: a read, a listing, a move, a child process, a barrier or the process's end.
"""

from __future__ import annotations

import atexit
import contextlib
import copy
import io
import os
import shutil
import sys
import threading
from collections.abc import Callable
from typing import Any, BinaryIO

import torch

from .support import around, took_effect

NAMES = ("background_saves",)

_cuda: Any = torch.cuda
_PATH_EVENTS = frozenset(
    [
        "open",
        "os.listdir",
        "os.scandir",
        "os.rename",
        "os.remove",
        "os.rmdir",
        "os.link",
        "os.chmod",
    ]
)
_CHILD_EVENTS = frozenset(["subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"])
Write = Callable[[BinaryIO], object]


class _Writer:
    """One save is being written and one may wait, which a newer save to its path replaces."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.paths: list[str] = []  # As named and as resolved, of the saves that are not done.
        self.thread: threading.Thread | None = None
        self.waiting: tuple[str, Write] | None = None
        self.failure: BaseException | None = None

    def add(self, named: str, path: str, write: Write) -> None:
        with self.changed:
            self.changed.wait_for(lambda: self.waiting is None or self.waiting[0] == path)
            self.waiting = (path, write)
            self.paths = [*self.paths[-4:], named, path]
            if self.thread is None:
                self.thread = threading.Thread(target=self._work, name="stoker saves")
                self.thread.start()

    def finish(self) -> None:
        """Raises what a save raised, as `torch.save` would have."""
        if threading.current_thread() is self.thread:
            return
        with self.changed:
            self.changed.wait_for(lambda: self.thread is None)
        self.raise_failure()

    def raise_failure(self) -> None:
        failure, self.failure = self.failure, None
        if failure is not None:
            raise failure

    def _work(self) -> None:
        while True:
            with self.changed:
                job, self.waiting = self.waiting, None
                self.changed.notify_all()
                if job is None:
                    self.thread, self.paths = None, []
                    return
            try:
                _write_whole(*job)
            except Exception as error:
                self.failure = error


_writer = _Writer()


def _write_whole(path: str, write: Write) -> None:
    beside = os.path.join(os.path.dirname(path), f".stoker-save-{os.getpid()}")
    try:
        with open(beside, "wb") as file:
            write(file)
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, beside)
        os.replace(beside, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(beside)


def _snapshot(save: Callable[..., None], state: Any, options: dict[str, Any]) -> Write:
    # A copy would take GPU memory, and one moved to the host would load there.
    if not _cuda.is_initialized():
        with contextlib.suppress(RuntimeError, TypeError):  # As for a tensor that is no leaf.
            held = copy.deepcopy(state)
            return lambda file: save(held, file, **options)
    buffer = io.BytesIO()
    save(state, buffer, **options)
    return lambda file: file.write(buffer.getbuffer())


def _save(original: Callable[..., None], /, *args: Any, **kwargs: Any) -> None:
    if len(args) != 2 or not isinstance(args[1], (str, os.PathLike)):
        return original(*args, **kwargs)
    _writer.raise_failure()
    named = os.path.abspath(args[1])
    known = named in _writer.paths  # Asking the file system about it would wait for it.
    path = _writer.paths[_writer.paths.index(named) + 1] if known else os.path.realpath(named)
    plain = known or os.path.isfile(path) or not os.path.lexists(path)
    if not plain or not os.access(os.path.dirname(path), os.W_OK):
        return original(*args, **kwargs)
    took_effect("background_saves")
    return _writer.add(named, path, _snapshot(original, args[0], kwargs))


def _wait_if_touched(target: Any, or_above: bool) -> None:
    if isinstance(target, int):
        return _writer.finish() if or_above else None
    if not isinstance(target, (str, bytes, os.PathLike)):
        target = "."
    path = os.path.abspath(os.fsdecode(target))
    # By its name alone too, since it may be reached through a link or a folder's descriptor.
    if any(
        os.path.basename(own) == os.path.basename(path)
        or (or_above and own.startswith(path.rstrip("/") + "/"))
        or os.path.basename(own) == os.path.basename(_link_target(path))
        for own in _writer.paths
    ):
        _writer.finish()
    return None


def _link_target(path: str) -> str:
    try:
        return os.readlink(path)
    except (OSError, ValueError):
        return ""


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not _writer.paths:
        return
    if event in _CHILD_EVENTS:
        _writer.finish()
    elif event in _PATH_EVENTS:
        for target in arguments[: 2 if event in ("os.rename", "os.link") else 1]:
            _wait_if_touched(target, or_above=event != "open")


def _stat(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if _writer.paths and args:
        _wait_if_touched(args[0], or_above=False)
    return original(*args, **kwargs)


def _after_saves(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    _writer.finish()
    return original(*args, **kwargs)


def _at_exit() -> None:
    try:
        _writer.finish()
    except Exception as error:
        print(f"stoker: a checkpoint could not be saved: {error!r}", file=sys.stderr, flush=True)
        sys.stdout.flush()
        os._exit(1)


def attach() -> None:
    around(torch.serialization, "save", _save)
    torch.save = torch.serialization.save
    sys.addaudithook(_audit)
    for name in ("stat", "lstat"):
        original = getattr(os, name)
        around(os, name, _stat)
        for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if original in abilities:
                abilities.add(getattr(os, name))
    for name in ("fork", "_exit"):
        around(os, name, _after_saves)
    if torch.distributed.is_available():
        around(torch.distributed, "barrier", _after_saves)
    atexit.register(_at_exit)
