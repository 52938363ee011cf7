"""JSON files that carry the version of their format."""

from pathlib import Path
from typing import ClassVar, Self

import msgspec

from gameod.atomic_file import replacing
from gameod.errors import ServiceError


class VersionedFile(msgspec.Struct):
    """A subclass adds the fields of one kind of file."""

    NEWEST: ClassVar[int] = 1
    version: int

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises OSError, or ServiceError for a damaged file or one from a later release."""
        try:
            text = path.read_text(encoding="utf-8-sig")
            version = msgspec.json.decode(text, type=VersionedFile).version
            if version > cls.NEWEST:
                raise ServiceError(f"{path} has format version {version}; upgrade gameod")
            return msgspec.json.decode(text, type=cls)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise ServiceError(f"{path} is damaged ({error}); mend or delete it") from error

    def encoded(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def write(self, path: Path) -> None:
        """A reader finds the old file or the new one, whatever happens meanwhile."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, mode=0o600) as file:
            file.write(self.encoded())
