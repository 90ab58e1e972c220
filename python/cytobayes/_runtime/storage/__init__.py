"""The one file format, for saved results and checkpoints. docs/saving.md describes it."""

from typing import Any

from cytobayes import _core
from cytobayes._runtime.arguments import FilePath
from cytobayes._runtime.storage import archive, format1
from cytobayes._runtime.storage.schema import FORMAT
from cytobayes._runtime.storage.values import Arrays, Records, build, encode, parse

# Each takes the content of a file in its format, and gives that of the next format.
_MIGRATIONS = {1: format1.migrate}


def save(
    path: FilePath, content: object, simulated: str = "", private: Records | None = None
) -> None:
    """Write `content`. `simulated` says how its data were made, if they are not real."""
    arrays: Arrays = []
    manifest = {
        "format": FORMAT,
        "cytobayes": _core.version,
        "content": encode(content, arrays, private or {}),
        "simulated": simulated,
    }
    archive.write(path, manifest, arrays)


def read(path: FilePath) -> Any:
    """Whatever `save` wrote, in today's format, with each object still a `Record`."""
    with archive.opened(path) as (manifest, array):
        written = manifest["format"]
        if written <= FORMAT:
            content = parse(manifest["content"], array)
            for version in range(written, FORMAT):
                content = _MIGRATIONS[version](content)
            return content
        newer = f"format {written}, from cytobayes {manifest['cytobayes']}"
    raise ValueError(f"{path} is in {newer}: upgrade cytobayes to open it")


def restore(path: FilePath, content: Any, private: Records | None = None) -> Any:
    """The objects in a part of what `read` gave."""
    with archive.blaming(path):
        return build(content, private or {})


def load(path: FilePath) -> Any:
    """Open a saved result, or the one in a finished checkpoint. No code in the file is run."""
    content = read(path)
    if isinstance(content, dict):
        if "result" not in content:
            raise ValueError(f"{path} is an unfinished checkpoint: repeat its call to resume it")
        content = content["result"]
    return restore(path, content)


def simulated_note(path: FilePath) -> str:
    """What `save` was given as `simulated`."""
    with archive.opened(path) as (manifest, _):
        return str(manifest.get("simulated", ""))
