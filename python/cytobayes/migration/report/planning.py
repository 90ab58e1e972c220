"""The report of a planned experiment."""

from cytobayes.migration import plots
from cytobayes.migration.studies.planning import ENOUGH, ExperimentPlan
from cytobayes.report import Illustration, Report, new_figure


def plan_report(plan: ExperimentPlan) -> Report:
    figure = new_figure(6, 4)
    plots.power(plan, figure.subplots())
    caption = (
        f"The dotted line is at {ENOUGH:.0%}. Where the curves lie together, more {plan.counted} "
        "add little, and only more animals help."
    )
    return Report(
        title="How many animals, and how many cells in each?",
        answer=plan._summary(),
        illustrations=[Illustration("power", caption, figure)],
        diagnostics=[
            f"A chance from {plan.experiments:,} simulated experiments has an error of up to "
            f"{0.5 / plan.experiments**0.5:.1%}."
        ],
        methods=[
            f"Experiments were simulated with cytobayes {plan.version} (seed {plan.seed}). Each "
            f"animal's {'change' if plan.paired else 'value'} was drawn from a normal population, "
            "on a log scale for speed and persistence. Its measurement had the error of one of the "
            f"pilot's animals, with a variance in inverse proportion to the {plan.counted}. The "
            "measurements were joined by the hierarchical model that compares real groups."
        ],
        references=[],
        tables={"power": plan.to_pandas()},
    )
