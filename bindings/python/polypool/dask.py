"""Scripts as functions that Dask can send to other machines. See docs/scaling-out.md."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ._client.pool import run

__all__ = ["Script"]

_folders: dict[tuple[str | None, str], tempfile.TemporaryDirectory[str]] = {}
_folders_lock = threading.Lock()


def _scratch_directory() -> str | None:
    """A Dask worker's own, which Dask clears even after a crash. None outside a worker."""
    try:
        from distributed import get_worker

        return str(get_worker().local_directory)
    except (ImportError, ValueError):
        return None


class Script:
    """Carries a script's text. A call runs it on the global pool of the process that calls.

    `files` are what the script loads, relative to its folder. `options` are task options.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        /,
        *,
        files: Iterable[str | os.PathLike[str]] = (),
        **options: Any,
    ) -> None:
        if isinstance(files, str):
            raise TypeError("files must be a list of paths")
        script = Path(path).resolve()
        paths = [script, *(Path(os.path.abspath(script.parent / file)) for file in files)]
        top = os.path.commonpath([path.parent for path in paths])
        self._entry = script.relative_to(top).as_posix()
        self._files = {path.relative_to(top).as_posix(): path.read_bytes() for path in paths}
        self._digest = hashlib.sha256(repr(sorted(self._files.items())).encode()).hexdigest()
        self._options = options
        # Dask names tasks after this.
        self.__name__ = script.name

    def __dask_tokenize__(self) -> object:
        return self._digest, self._entry, repr(sorted(self._options.items()))

    def __call__(self, arg: Any = None, /) -> Any:
        return run(os.path.join(self._unpack(), self._entry), arg, **self._options)

    def _unpack(self) -> str:
        """One folder for each content, so a script stays loaded and an edit takes effect."""
        scratch = _scratch_directory()
        key = scratch, self._digest
        with _folders_lock:
            if key not in _folders:
                folder = tempfile.TemporaryDirectory(prefix="polypool-", dir=scratch)
                for name, content in self._files.items():
                    file = Path(folder.name, name)
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(content)
                _folders[key] = folder
            return _folders[key].name
