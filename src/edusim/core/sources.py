"""Where a table comes from, and its bytes and text."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, ValidationInfo

from edusim.core import limits
from edusim.core.errors import InputError


class DataFile(type(Path())):  # type: ignore[misc]
    """A path to data that a world reads, whose contents belong in a run's fingerprint."""


class Content(NamedTuple):
    """A file, in memory."""

    name: str
    data: bytes

    @classmethod
    def of(cls, path: Path, name: str = "") -> "Content":
        """The file at a path. Messages call it `name`, or else by its path."""
        name = name or str(path)
        if not path.exists() or path.is_dir():
            raise InputError(f"there is no file {name}.")
        try:
            with path.open("rb") as file:
                size = path.stat().st_size
                data = b"" if size > limits.FILE_BYTES else file.read(limits.FILE_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}.") from None
        limits.require_within(max(size, len(data)), limits.FILE_BYTES, f"bytes in {name}")
        return cls(name, data)

    def text(self) -> str:
        """Its bytes as text."""
        from charset_normalizer import from_bytes

        matches = from_bytes(self.data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
        # Bytes that are valid Unicode are never meant as Windows-1252, however they score.
        text = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
        if text is None:
            raise InputError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, "
                "export it as CSV or xlsx."
            )
        return str(text)


Source = Any
"""Where a table comes from: a path, a `Content` or a DataFrame."""


def _source(given: Source, info: ValidationInfo) -> Source:
    if isinstance(given, str | Path):
        folder = info.context.folder if info.context else Path()
        return DataFile((folder / Path(given).expanduser()).resolve())
    if not (given is None or hasattr(given, "columns") or isinstance(given, Content)):
        raise ValueError("should be a path or a DataFrame")
    return given


AnySource = Annotated[Source, BeforeValidator(_source)]
"""A field that holds a DataFrame, or a path that starts from the scenario's folder."""
