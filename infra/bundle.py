"""Makes one zip per function. The same inputs give the same bytes, which name the file."""

import hashlib
import io
import json
import re
import tomllib
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import click
import tomlkit

from adk_inspect.common.problems import SetupError
from adk_inspect.config import Config
from adk_inspect.endpoints import all_functions
from adk_inspect.endpoints.ui import READY_MADE_OPENAPI
from adk_inspect.pipeline.openapi import openapi_document
from infra.checks import authorities, load_deployable
from infra.contents import ROOT, contents
from infra.pins import requirements
from infra.places import sql_servers
from infra.table import TABLE, deployed_functions

CONFIG_FILE = "adk-inspect.toml"


def _settings(name: str, config: Config, config_path: Path) -> dict[str, bytes]:
    """The configuration is written anew, so that editing a comment rolls out nothing."""
    settings = tomllib.loads(config_path.read_text(encoding="utf-8-sig"))
    files: dict[str, bytes] = {}
    for app, server in sql_servers(config).items():
        for option, path in authorities(server).items():
            inside = f"authority-{hashlib.sha256(path.read_bytes()).hexdigest()[:12]}.pem"
            url = settings["apps"][app]["sessions"]
            settings["apps"][app]["sessions"] = re.sub(f"{option}=[^&]*", f"{option}={inside}", url)
            files |= {inside: path.read_bytes()} if TABLE[name].reads_sessions else {}
    return {CONFIG_FILE: tomlkit.dumps(settings).encode(), **files}


@cache
def _openapi() -> bytes:
    return json.dumps(openapi_document(all_functions())).encode()


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """Not compressed: builds of zlib differ in their output."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)  # dated 1980
            entry.create_system, entry.external_attr = 3, 0o100644 << 16  # a plain Unix file
            archive.writestr(entry, files[name])
    return buffer.getvalue()


def bundle(name: str, config: Config, config_path: Path) -> bytes:
    code, imports = contents(name, config)
    files = {inside: path.read_bytes() for inside, path in code.items()}
    if name == "ui":  # so that it needs none of the other functions' code
        files[f"adk_inspect/endpoints/{READY_MADE_OPENAPI.name}"] = _openapi()
    files["requirements.txt"] = requirements(imports).encode()
    return _zipped(files | _settings(name, config, config_path))


def write_bundles(config_path: Path, folder: Path) -> dict[str, Path]:
    """The zip of each function that this configuration deploys."""
    config, written = load_deployable(config_path), {}
    for name in deployed_functions(config):
        archive = bundle(name, config, config_path)
        written[name] = folder / f"{name}-{hashlib.sha256(archive).hexdigest()[:16]}.zip"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            written[name].write_bytes(archive)
        except OSError as error:
            raise SetupError(f"Cannot write to {folder}: {error.strerror}.") from None
    return written


@click.command()
@click.argument("out_dir", type=click.Path(path_type=Path))
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    default=ROOT / "infra" / "example.toml",
    help="The configuration to bundle.  [default: infra/example.toml]",
)
def main(out_dir: Path, config: Path) -> None:
    """Writes each function's zip into OUT_DIR, and prints its path."""
    try:
        click.echo("\n".join(map(str, write_bundles(config, out_dir).values())))
    except SetupError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
