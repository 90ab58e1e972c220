"""The options that `fit`, `compare`, `calibrate` and their commands share, each declared once."""

import inspect
import textwrap
from argparse import ArgumentTypeError
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict, TypeVar, get_type_hints

from numpy.typing import ArrayLike

from cytobayes.migration.models import Model

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    default: Any
    meaning: str
    word: tuple[Callable[[str], Any], str] | None = None  # how the command reads it, and shows it
    several: bool = False  # whether the command takes more than one such word


def _number_or_infer(text: str) -> float | str:
    try:
        return text if text == "infer" else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither a number nor 'infer'") from None


class Options(TypedDict, total=False):
    models: Annotated[
        Sequence[str | Model] | Mapping[Any, float] | None,
        Option(
            None,
            "Of diffusion, inward and full or, with no wound, of diffusion and flow; by default "
            "all. In Python also your own, or a dict of prior probabilities.",
            (str, "MODEL"),
            several=True,
        ),
    ]
    priors: Annotated[
        Mapping[str, Any] | None,
        Option(
            None,
            "By parameter, a range, a fixed value or a frozen scipy.stats distribution. The "
            "likelihood's defaults follow the cells' speed, and the others' are the paper's.",
        ),
    ]
    method: Annotated[
        str | None,
        Option(
            None,
            "'likelihood', the default for tracks; 'learned' summaries, the default for "
            "snapshots; or 'paper' for the paper's distance and schedule.",
            (str, "NAME"),
        ),
    ]
    window: Annotated[
        Sequence[float] | None,
        Option(
            None,
            "A start and a stop, in minutes. Only the sightings between them are used.",
            (float, "MIN"),
            several=True,
        ),
    ]
    wander: Annotated[
        str | None,
        Option(
            None,
            "How cells move around their drift, for the likelihood: in 'gaits' that persist, the "
            "default, or by 'brownian' steps.",
            (str, "NAME"),
        ),
    ]
    field_range: Annotated[
        Any,
        Option(
            None,
            "L in eq. 7, in µm: a number, a prior or 'infer'. It is inferred by default, but "
            "the paper's method takes the furthest cell's distance.",
            (_number_or_infer, "UM"),
        ),
    ]
    dt: Annotated[
        float | None,
        Option(
            None,
            "The longest step of a simulation, in minutes. By default it follows the data.",
            (float, "MIN"),
        ),
    ]
    bins: Annotated[
        int | ArrayLike | None,
        Option(
            None,
            "Their number, about 16 by default, or in Python their edges in µm: of distance or, "
            "with tracks, of displacement.",
            (int, "COUNT"),
        ),
    ]
    total_cells: Annotated[
        int | Sequence[int | None] | None,
        Option(
            None,
            "Of untracked cells, how many there are, seen or not: one number, or one for each "
            "animal. Giving it also says that none enter or leave the field.",
            (int, "COUNT"),
            several=True,
        ),
    ]
    particles: Annotated[
        int, Option(4000, "How many draws to keep: 4000, or 1000 to calibrate.", (int, "COUNT"))
    ]
    tolerances: Annotated[
        ArrayLike | None,
        Option(
            None, "For the paper's method, in place of its pilot run.", (float, "EPS"), several=True
        ),
    ]


OPTIONS: dict[str, Option] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Options, include_extras=True).items()
}


def with_defaults(given: Mapping[str, Any], **defaults: Any) -> dict[str, Any]:
    """Every option. `defaults` are a call's own, where they differ from those of `fit`."""
    if unknown := [name for name in given if name not in OPTIONS]:
        raise ValueError(f"{unknown[0]} is not an option; they are {[*OPTIONS]}")
    return {name: option.default for name, option in OPTIONS.items()} | defaults | dict(given)


def lists_options(**defaults: Any) -> Callable[[F], F]:
    """Show `help()` each option, in place of a function's `**options`."""

    def describe(function: F) -> F:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        options = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in with_defaults({}, **defaults).items()
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*named, *options])
        lines = [
            textwrap.fill(f"{name}: {option.meaning}", 92, subsequent_indent="    ")
            for name, option in OPTIONS.items()
        ]
        listed = textwrap.indent("\n".join(lines), "    ")
        function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions:\n{listed}"
        return function

    return describe
