"""The Python interface."""

import re
import reprlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy.errors import RunError

if TYPE_CHECKING:
    from simstudy.config.study import Study
    from simstudy.runner.replay import Replay
    from simstudy.solving.solution import Solution
    from simstudy.summarise.results import Results


class _Unset:
    """The default of a setting, which leaves it to the study. None would clear it."""

    def __repr__(self) -> str:
        return "<the study's>"


UNSET: Any = _Unset()


def run(
    study: str | Path | Mapping[str, Any] | None = None,
    /,
    *,
    name: str = UNSET,
    output: str | Path | None = UNSET,
    scenario: Any = UNSET,
    sizes: Any = UNSET,
    design: Any = UNSET,
    exclude: str | Sequence[str] | None = UNSET,
    estimators: Any = UNSET,
    metrics: Any = UNSET,
    measures: Any = UNSET,
    claims: Any = UNSET,
    replications: int = UNSET,
    seed: int = UNSET,
    precision: float | Mapping[str, float] | None = UNSET,
    max_replications: int = UNSET,
    level: float = UNSET,
    alpha: float | Sequence[float] | None = UNSET,
    null_value: float | Mapping[str, float] = UNSET,
    null_when: Mapping[str, Any] | None = UNSET,
    reference: str | None = UNSET,
    jobs: int | None = UNSET,
    backend: str | Mapping[str, str] = UNSET,
    timeout: float | None = UNSET,
    shard: str | None = UNSET,
    reuse: str | Sequence[str] | None = UNSET,
    report: bool = UNSET,
    labels: Mapping[str, str] | None = UNSET,
    aims: str | None = UNSET,
    quiet: bool = False,
    **overrides: Any,
) -> "Results":
    """Run a study, computing only what its folder lacks, and return its results.

    Parameters
    ----------
    study : str, path or mapping, optional
        A built-in study's name, a YAML file, or a mapping of the keys below, which override its own. With no
        `study`, they describe a whole one if they name a scenario, and otherwise change the paper's.
    name, output : str or path
        The results folder is `output`, or else results/NAME.
    scenario : class, instance, name, mapping, or a list of them
        What draws the data. A list as a parameter's value is a sweep.
    sizes : int, list or mapping
        The sample sizes, which are crossed with the scenario's parameters.
    design : list of mappings, path or DataFrame
        Rows of parameters and sizes, for a design that is not a full cross.
    exclude : str or list of str
        pandas queries for the cells to leave out.
    estimators, metrics, measures : list of functions, names or mappings
        What is applied to each data set, to each estimate, and to each cell's rows.
    claims : list of mappings
        Statements about the results, each of which gets a verdict.
    replications, seed : int
        The number of data sets in each cell, and the seed of them all.
    precision, max_replications : float or mapping, and int
        The Monte Carlo SE that each cell runs to, and the most replications that it may take.
    level, alpha : float, and list of float
        The confidence level of intervals, and further levels of tests.
    null_value, null_when : float or mapping, and mapping
        The value that an interval's test is against, and the cells in which the null holds.
    reference : str
        The estimator that relative precision is measured against.
    jobs, backend : int, and str or mapping
        The number of worker processes, and whether joblib or Dask runs them.
    timeout : float
        The seconds after which a fit counts as a failure.
    shard : str
        This job's part of a job array, such as "3/50".
    reuse : str or list of str
        Scenarios, estimators or metrics whose stored rows stay in use though their code has changed.
    report : bool
        Whether to write the figures and report.html.
    labels, aims : mapping, and str
        Names to print, and what the report gives as the study's aims.
    quiet : bool
        Whether to hide the progress bar and the tally of failures.
    **overrides
        Keys with dots, as on the command line: ``**{"scenario.mu": [1, 2]}``.

    Returns
    -------
    Results
        The rows and their summaries. A shard has none until it is merged, and returns None.

    Raises
    ------
    SimstudyError
        For a mistake in the study, before any work; or, once all else is saved, if an estimator failed on
        every replication.

    Examples
    --------
    >>> results = simstudy.run("paper", sizes=[20, 50], estimators=["EE1", "EE2"], output="out")
    >>> results.compare("EE2", "EE1")
    """
    given = {key: value for key, value in locals().items() if key not in ("study", "quiet", "overrides")}
    settings = {key: value for key, value in given.items() if value is not UNSET} | overrides

    from simstudy.runner.final_summary import failure_summary
    from simstudy.runner.run import run_study

    finished = run_study(_study(study, settings), _as_code(study, settings), quiet=quiet)
    if finished is None:
        return None  # type: ignore[return-value]  # callers without `shard` should not have to check
    if not quiet and (text := failure_summary(finished.results)):
        print(text, file=sys.stderr)
    if finished.problems:
        raise RunError(
            "\n".join([*finished.problems, f"The rest is saved in {finished.results.run.folder}."])
        )
    return finished.results


def solve(
    study: str | Path | Mapping[str, Any] | None = None,
    *,
    vary: str,
    between: tuple[float, float],
    target: Mapping[str, float],
    budget: int = 20_000,
    quiet: bool = False,
    **settings: Any,
) -> "Solution":
    """Find the sample size, or the value of a parameter, at which a measure reaches a target.

    Parameters
    ----------
    study : str, path or dict, optional
        As for `run`. It need not give a value for what is varied.
    vary : str
        A size such as "n", or a parameter of the scenario. "sizes" or "total" scales all the sizes together,
        in the ratio of the study's first or at each prevalence, and the values are then their total.
    between : pair of float
        The range to search.
    target : dict
        One measure with its value, such as {"rejection": 0.8}, {"width": 0.1} or {"levy.mean": 0.05}.
    budget : int
        The most replications for each answer. A larger budget builds on the rows of a smaller one.
    quiet : bool
        Whether to print nothing.
    **settings
        Keys of the study, as for `run`.

    Returns
    -------
    Solution
        A data frame of the cell's other columns, `estimator`, `value`, its 95% interval `lower` to `upper`,
        and `replications`. `value` is NaN unless the target is crossed once. Its `details` add the whole size
        to use and the reason for a NaN, and `plot()` draws the measure.

    Examples
    --------
    >>> study = {"scenario": "binormal", "estimators": ["delong"]}
    >>> solve(study, vary="sizes", between=(20, 2000), target={"width": 0.1})  # doctest: +SKIP
    """
    from simstudy.solving.question import Question
    from simstudy.solving.run import solve_study

    question = Question.checked(vary, between, target, budget)
    solution = solve_study(_study(study, settings), question, quiet=quiet)
    if not quiet:
        print(solution.text, file=sys.stderr)
    return solution


def load(folder: str | Path, *, partial: bool = False) -> "Results":
    """Open a results folder. No user code is imported, and nothing is unpickled.

    Parameters
    ----------
    folder : path
        The folder that a run wrote.
    partial : bool, default False
        Open what is finished so far of a study that is running, was stopped, or has unmerged shards.

    Returns
    -------
    Results

    Examples
    --------
    >>> simstudy.load("results/paper", partial=True).summary  # doctest: +SKIP
    """
    from simstudy.runner.status import open_run
    from simstudy.summarise.results import Results

    return Results(open_run(Path(folder).expanduser(), partial=partial))


def replay(
    folder: str | Path,
    cell: Mapping[str, Any] | None = None,
    *,
    estimator: str,
    replication: int,
    code: Iterable[Any] = (),
) -> "Replay":
    """Compute one stored row again, with its data and its result or exception.

    Parameters
    ----------
    folder : str or path
        A results folder. Unlike opening it, a replay imports the study's code.
    cell : mapping, optional
        Enough of the cell's columns to tell it from the others.
    estimator : str
        Its name in the results.
    replication : int
        Counted from 0.
    code : iterable, optional
        Functions and classes that cannot be imported. Those of a script or notebook are found there by name.

    Returns
    -------
    Replay
        With the attributes `data`, `values`, `error`, `warning`, `exception` and `code_changed`.

    Examples
    --------
    >>> simstudy.replay("results/paper", {"mu": 2, "n": 15}, estimator="WRE", replication=7).error
    """
    import __main__
    from simstudy.runner.replay import replay_row

    in_main = [value for value in vars(__main__).values() if callable(value)]
    return replay_row(folder, cell or {}, estimator, replication, [*in_main, *code])


def _study(study: str | Path | Mapping[str, Any] | None, settings: dict[str, Any]) -> "Study":
    from simstudy.config.build import build_study
    from simstudy.config.composition import plain
    from simstudy.config.draft import names_no_target
    from simstudy.config.overrides import Override

    if isinstance(study, Mapping):
        settings = {**plain(study), **settings}
        study = None
    elif study is None and names_no_target(settings.get("scenario", {})):
        study = "paper"
    return build_study(study, [Override(key, value) for key, value in settings.items()])


def _as_code(study: Any, settings: Mapping[str, Any]) -> str:
    short = reprlib.Repr()
    short.maxlist = short.maxtuple = short.maxdict = 50
    short.maxstring = short.maxother = 300
    arguments = [] if study is None else [short.repr(study)]
    arguments += [
        f"{key}={short.repr(value)}" if key.isidentifier() else f"**{short.repr({key: value})}"
        for key, value in settings.items()
    ]
    text = re.sub(
        r"<(?:function|class) '?(?:[\w<>]+\.)*([\w<>]+?)'?(?: at \w+)?>", r"\1", ", ".join(arguments)
    )
    return f"simstudy.run({re.sub(r' at 0x[0-9a-fA-F]+', '', text)})"
