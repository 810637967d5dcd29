"""Builds the one zip that all functions share: python -m catalog_sync.serverless.package."""

import argparse
import hashlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import catalog_sync
from catalog_sync.assemble import cloud_of, load_config
from catalog_sync.config.http import validate_ca_bundle
from catalog_sync.config.load import Config
from catalog_sync.errors import ConfigError
from catalog_sync.runtime.services import SECRET_REFERENCE
from catalog_sync.systems.dataplex.settings import CortexSettings

CREDENTIALS = ("client_secret", "password", "token", "private_key", "passphrase", "refresh_token")

Keys = tuple[str | int, ...]


def build(config_path: Path, functions: Path, output: Path) -> None:
    """The same inputs give the same bytes, so Terraform redeploys only after a change."""
    config = load_config(config_path)
    cloud_of(config)
    for name in config.settings.jobs:
        config.job(name)
    written = config_path.read_bytes()
    if mistakes := [*_unsafe(config, written), *_local_manifests(config)]:
        raise ConfigError(*mistakes)

    library = Path(catalog_sync.__file__).parent
    files = {name: functions / name for name in ("main.py", "requirements.txt")}
    for path in library.rglob("*.py"):
        if not {"cli", "__main__.py"} & set(path.relative_to(library).parts):
            files[path.relative_to(library.parent).as_posix()] = path
    files["config/catalog-sync.yaml"] = config_path
    paths = [*config.document.pasted_files, *_list_ca_bundles(config)]
    referenced = {_beside(config_path, path): path for path in paths}
    files |= {f"config/{name}": path for name, path in referenced.items()}

    output.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(output, "w") as archive:
        for name, path in sorted(files.items()):
            entry = ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, path.read_bytes(), ZIP_DEFLATED)
    # Terraform compares these digests with the files, and refuses a stale zip.
    record = {
        "config_sha256": hashlib.sha256(written).hexdigest(),
        "files_sha256": {
            name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in referenced.items()
        },
    }
    output.with_suffix(".json").write_text(json.dumps(record))


def _list_ca_bundles(config: Config) -> Iterator[Path]:
    """Yields each connection's `ca_bundle`. Raises ConfigError for one that cannot be deployed."""
    for name, connection in config.settings.connections.items():
        if not (written := (connection or {}).get("ca_bundle")):
            continue
        location = config.document.place("connections", name, "ca_bundle")
        relative = Path(str(written))
        if relative.is_absolute() or ".." in relative.parts or str(relative).startswith("~"):
            raise ConfigError(
                f"{location}: the functions cannot read {relative}. Copy it into the config's "
                "directory, and name it by a relative path."
            )
        try:
            path = validate_ca_bundle(config.document.path.parent / relative)
        except ValueError as error:
            raise ConfigError(f"{location}: {error}.") from None
        if b"PRIVATE KEY-----" in path.read_bytes():
            raise ConfigError(
                f"{location}: {path} holds a private key, which would be deployed in the zip. "
                "Keep only the certificates in this file."
            )
        yield path


def _unsafe(config: Config, written: bytes) -> Iterator[str]:
    if not json.detect_encoding(written).startswith("utf-8"):
        yield f"{config.document.path}: Terraform reads only UTF-8. Save the file as UTF-8."
    for name, connection in config.settings.connections.items():
        for keys in _literal_secrets(connection, ("connections", name)):
            yield (
                f"{config.document.place(*keys)}: a deployed config holds no secret and reads no "
                f"variable for one. Write {SECRET_REFERENCE}NAME."
            )


def _literal_secrets(written: object, at: Keys) -> Iterator[Keys]:
    if isinstance(written, list):
        for number, value in enumerate(written):
            yield from _literal_secrets(value, (*at, number))
    elif isinstance(written, dict):
        for key, value in written.items():
            if key not in CREDENTIALS:
                yield from _literal_secrets(value, (*at, key))
            elif value and not str(value).startswith(SECRET_REFERENCE):
                yield (*at, key)


def _local_manifests(config: Config) -> Iterator[str]:
    """A copy in the zip would go stale unseen, and put back what a newer manifest changed."""
    for job in config.jobs.values():
        if isinstance(job.source, CortexSettings):
            key = "config" if job.source.config else "folder"
            if not getattr(job.source, key).startswith("gs://"):
                yield (
                    f"{job.place('source', key)}: the functions cannot read a local path. Copy the "
                    "files with `gcloud storage rsync --recursive`, and write gs://BUCKET/PATH."
                )


def _beside(config: Path, path: Path) -> str:
    relative = Path(os.path.relpath(path, config.parent))
    if ".." in relative.parts or (path.is_absolute() and not config.is_absolute()):
        raise ConfigError(
            f"{config}: {path} cannot be packaged. Move it into the config's folder, and name it "
            "by a relative path."
        )
    return relative.as_posix()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("config", "functions", "output"):
        parser.add_argument(argument, type=Path)
    arguments = parser.parse_args()
    try:
        build(arguments.config, arguments.functions, arguments.output)
    except ConfigError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
