"""pack.py FOLDER ARCHIVE ENTRY...: writes a tar archive of FOLDER's entries and prints its hash.

Names, contents and the executable bit alone shape the archive, so equal files give an equal hash.
"""

from __future__ import annotations

import hashlib
import sys
import tarfile
from pathlib import Path
from typing import BinaryIO, cast


class HashingWriter:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.digest = hashlib.sha256()

    def write(self, data: bytes) -> int:
        self.digest.update(data)
        return self.file.write(data)


def normalised(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if Path(member.name).name in (".git", ".vagrant", "__pycache__"):
        return None
    member.mtime = member.uid = member.gid = 0
    member.uname = member.gname = "root"
    member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    return member


def pack(folder: Path, archive: str, entries: list[str]) -> str:
    with open(archive, "wb") as file:
        writer = HashingWriter(file)
        with tarfile.open(fileobj=cast(BinaryIO, writer), mode="w|", dereference=True) as tar:
            for path in sorted(path for entry in entries for path in folder.glob(entry)):
                tar.add(path, str(path.relative_to(folder)), filter=normalised)
    return writer.digest.hexdigest()


if __name__ == "__main__":
    source = Path(sys.argv[1])
    if not source.is_dir():
        sys.exit(f"There is no folder {source}; check mayfly_fixtures_dir and mayfly_source_dir.")
    print(pack(source, sys.argv[2], sys.argv[3:]))
