"""The commands for tasks that are done step by step."""

import praxigram
from praxigram.cli import options
from praxigram.cli.run import Source, run_analysis


def skill(
    inputs: options.Inputs,
    output: options.Output = options.DEFAULT_OUTPUT,
    no_report: options.NoReport = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    format: options.Format = None,
    column: options.ColumnChoices = None,
    names: options.Names = None,
) -> None:
    """Find who is skilled, what shows it and which steps are hard, from gaze, hands and head."""

    def analyse(study: "praxigram.Study") -> "praxigram.Analysis":
        return praxigram.Analysis(study, (praxigram.assess_skill(study, seed=seed, jobs=jobs),))

    source = Source(inputs, format, column, names, prefer="steps")
    run_analysis(source, analyse, output, no_report=no_report)
