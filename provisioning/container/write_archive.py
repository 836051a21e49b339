"""write_archive.py ARCHIVE NAME:TAG ARCHITECTURE LAYER.tar.gz...: writes an OCI image archive.

It also has Docker's manifest.json, which `docker load` needs unless it uses containerd's store.
"""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import sys
import tarfile
from pathlib import Path

MEDIA = "application/vnd.oci.image"


def add_file(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size = len(content)
    archive.addfile(member, io.BytesIO(content))


def add_blob(archive: tarfile.TarFile, kind: str, content: bytes) -> dict[str, object]:
    """Returns the blob's descriptor."""
    digest = hashlib.sha256(content).hexdigest()
    add_file(archive, f"blobs/sha256/{digest}", content)
    return {"mediaType": f"{MEDIA}.{kind}", "digest": f"sha256:{digest}", "size": len(content)}


def path_of(descriptor: dict[str, object]) -> str:
    return "blobs/" + str(descriptor["digest"]).replace(":", "/")


def encoded(value: object) -> bytes:
    return json.dumps(value).encode()


def unpacked_digest(layer: Path) -> str:
    with gzip.open(layer) as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def write_image(archive: tarfile.TarFile, name: str, architecture: str, files: list[Path]) -> None:
    layers = [add_blob(archive, "layer.v1.tar+gzip", file.read_bytes()) for file in files]
    platform = {"architecture": architecture, "os": "linux"}
    image = {
        **platform,
        "config": json.loads(Path(__file__).with_name("config.json").read_text()),
        "rootfs": {"type": "layers", "diff_ids": [unpacked_digest(file) for file in files]},
        "history": [{"created_by": file.name} for file in files],
    }
    config = add_blob(archive, "config.v1+json", encoded(image))
    contents = {"mediaType": f"{MEDIA}.manifest.v1+json", "config": config, "layers": layers}
    manifest = add_blob(archive, "manifest.v1+json", encoded({"schemaVersion": 2, **contents}))
    manifest["platform"] = platform
    manifest["annotations"] = {"org.opencontainers.image.ref.name": name}
    add_file(archive, "index.json", encoded({"schemaVersion": 2, "manifests": [manifest]}))
    add_file(archive, "oci-layout", encoded({"imageLayoutVersion": "1.0.0"}))
    docker = {"Config": path_of(config), "RepoTags": [name], "Layers": list(map(path_of, layers))}
    add_file(archive, "manifest.json", encoded([docker]))


if __name__ == "__main__":
    with tarfile.open(sys.argv[1], "w") as output:
        write_image(output, sys.argv[2], sys.argv[3], [Path(name) for name in sys.argv[4:]])
