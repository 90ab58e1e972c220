"""From a command's files to animals with names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from cytobayes import migration
from cytobayes.cli.options import Options, Parser
from cytobayes.migration.wounds import Wound, direction_from_text

Animals: TypeAlias = "dict[str, migration.Observations]"


def add_files(parser: Parser, count: str) -> None:
    meaning = "one for each animal, a table with an animal column, or a sample sheet"
    parser.add_argument("files", type=Path, nargs=count, metavar="FILE", help=meaning)


def add_reading_options(parser: Parser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add(
        "--wound",
        action="append",
        metavar="POINTS",
        help="in µm: a point 'x,y', a line 'x,y x,y', an outline of more points, or a file of "
        "them; once for all files, or once for each. With a minus first, write --wound=-1,2",
    )
    add(
        "--direction",
        metavar="X,Y[,Z]",
        help="in place of a wound, the known direction of a cue, such as 1,0 for along x. "
        "With a minus first, write --direction=-1,0",
    )
    add("--frame-interval", type=float, metavar="MIN", help="where time is only a frame number")
    add("--pixel-size", type=float, metavar="UM", help="where lengths are in pixels")
    add("--no-tracks", action="store_true", help="ignore track ids")
    add("--group", metavar="NAME", help="the one to read, of a file with several")


def wounds(options: Options, files: int) -> list[Wound | None]:
    """One for each file."""
    from cytobayes.migration.io.outlines import wound_from_text

    given: list[Wound | None] = [wound_from_text(text) for text in options.wound or []]
    if len(given) not in (0, 1, files):
        raise ValueError(
            f"--wound is given {len(given)} times for {files} file(s): give it once, once for each "
            "file, or in a sample sheet with a row for each animal"
        )
    return given if len(given) == files else [given[0] if given else None] * files


def read_files(options: Options, *lists: Sequence[Path]) -> list[Animals]:
    """The animals of each list of files."""
    from cytobayes.migration.io.experiments import read_animals

    how = _arguments(options, sum(map(len, lists)))
    return [
        _named_apart([(file, read_animals(file, options.group, **next(how))) for file in files])
        for files in lists
    ]


def read_groups(options: Options) -> dict[str, Animals]:
    """The groups that the files name."""
    found: dict[str, list[tuple[Path, Animals]]] = {}
    for file, how in zip(options.files, _arguments(options, len(options.files)), strict=True):
        for group, animals in migration.read_groups(file, **how).items():
            found.setdefault(printable(group), []).append((file, animals))
    return {group: _named_apart(parts) for group, parts in found.items()}


def printable(name: str) -> str:
    """Bytes that the locale could not decode can be neither drawn nor written."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def _arguments(options: Options, files: int) -> Iterator[dict[str, Any]]:
    for wound in wounds(options, files):
        yield {
            "wound": wound,
            "direction": None
            if options.direction is None
            else direction_from_text(options.direction),
            "frame_interval": options.frame_interval,
            "pixel_size": options.pixel_size,
            "tracks": not options.no_tracks,
        }


def _named_apart(files: Sequence[tuple[Path, Animals]]) -> Animals:
    """A name that several files use is told apart by the file, or failing that by a number."""
    uses = Counter(name for _, animals in files for name in animals)
    named: Animals = {}
    for file, animals in files:
        for name, cells in animals.items():
            within = file.parent.name if name == file.stem else file.stem
            label = base = printable(f"{within}/{name}" if uses[name] > 1 and within else name)
            copy = 1
            while label in named:
                label = f"{base} ({(copy := copy + 1)})"
            named[label] = cells
    return named
