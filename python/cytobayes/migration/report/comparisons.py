"""The report of a comparison of groups."""

import numpy as np
import pandas as pd

from cytobayes._runtime.results import Block
from cytobayes.migration import plots
from cytobayes.migration.report.figures import panels
from cytobayes.migration.report.methods_text import references
from cytobayes.migration.report.pages import diagnostics_of, methods_of
from cytobayes.migration.report.tables import fit_tables
from cytobayes.migration.studies.comparison import Comparison, Comparisons, groups_of
from cytobayes.report import Illustration, Report

_UNPAIRED = "Differences are between independent draws from the groups' posteriors."
_PAIRED = (
    "Each animal's change from its control was taken first, and the same hierarchy joined those "
    "changes. Differences are those that the mean change makes to the control's values."
)


def comparison_report(result: Comparison | Comparisons) -> Report:
    each = [result] if isinstance(result, Comparison) else [*result.by_group.values()]
    told, groups = [own for own in each if not own.cannot_tell], groups_of(result)
    diagnostics: list[Block] = []
    methods: list[Block] = []
    for name, fit in groups.items():
        diagnostics += [f"Group: {name}.", *fit.headline(), *diagnostics_of(fit)]
        methods += [f"Group: {name}.", *methods_of(fit)]
    control, *treated = groups
    return Report(
        title=f"How {'do' if treated[1:] else 'does'} {', '.join(treated)} differ from {control}?",
        answer=result._summary(),
        illustrations=_figures(result, told) if told else [],
        diagnostics=diagnostics,
        methods=[*methods, _PAIRED if each[0].paired else _UNPAIRED],
        references=references(groups[control].settings),
        tables=_tables(result, told) if told else {},
    )


def _figures(result: Comparison | Comparisons, told: list[Comparison]) -> list[Illustration]:
    first = told[0]
    shown = sorted(first.differences, key=lambda name: name != first.quantity)
    dots = panels(shown, lambda name, ax: plots.animals(result, name, ax), across=3, size=(3.4, 3))
    joined = " Lines join an animal to itself." * first.paired
    caption = (
        "A dot is one animal's median, from its own fit. The black mark is its population's, with "
        f"the 90% interval.{joined}"
    )
    if isinstance(result, Comparison):
        curves = panels(shown, lambda name, ax: plots.difference(first, name, ax))
        about = f"Each quantity in {first.names[0]} less that in {first.names[1]}"
    else:
        name, told = first.quantity, [own for own in told if own.quantity in own.differences]
        curves = panels(told, lambda own, ax: plots.difference(own, name, ax, titled=True))
        about = f"Each group's {name} less that of {first.names[1]}"
    return [
        Illustration("animals", caption, dots),
        Illustration("differences", f"{about}, with the 90% interval shaded.", curves),
    ]


def _tables(result: Comparison | Comparisons, told: list[Comparison]) -> dict[str, pd.DataFrame]:
    rows = []
    for own in told:
        for name in own.differences:
            row = {"group": own.names[0], "control": own.names[1], "quantity": name}
            figures = {"probability_higher": own.probability_greater(name)}
            for kind, draws in (("difference", own.differences), ("ratio", own.ratios)):
                if name in draws:
                    ends = np.quantile(draws[name], [0.5, 0.05, 0.95])
                    figures |= zip((kind, f"{kind}_low_90", f"{kind}_high_90"), ends, strict=True)
            rows.append(row | figures)
    tables = {"summary": pd.DataFrame(rows), "differences": result.to_pandas()}
    if isinstance(result, Comparison):
        for order, fit in zip(("first", "second"), result.fits, strict=True):
            tables |= {f"{order}_{key}": table for key, table in fit_tables(fit).items()}
        return tables
    by_group = {name: fit_tables(fit) for name, fit in groups_of(result).items()}
    for key in dict.fromkeys(key for own in by_group.values() for key in own):
        parts = {name: own[key] for name, own in by_group.items() if key in own}
        tables[key] = pd.concat(parts, names=["group"]).reset_index(level=0).reset_index(drop=True)
    return tables
