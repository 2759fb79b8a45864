"""The workflow's jobs: `python -m polars_tsp.pipeline.jobs PLAN RULE THREADS [SHARD...]`.

Each loads what earlier jobs stored, takes one step and stores what comes of it.
"""

import json
import signal
import sys
import warnings
from pathlib import Path
from typing import Any

from polars_tsp._parallel import Runner
from polars_tsp.errors import InputError, TspError
from polars_tsp.io import staged
from polars_tsp.pipeline import steps, store
from polars_tsp.pipeline.messages import ERROR, OUT_OF_MEMORY, say, warnings_as_lines
from polars_tsp.pipeline.plan import Plan
from polars_tsp.pipeline.results import Results
from polars_tsp.study.classes import classes_of
from polars_tsp.study.prepare import Study
from polars_tsp.study.target import Task, read_target


def transform(plan: Plan, runner: Runner) -> None:
    prepared = steps.transform(plan.request, runner)
    study, source = prepared.ranked.study, prepared.source
    if [file for file in (source.input, source.labels) if file] != plan.files:
        raise InputError("An input changed after the workflow had started. Run it again.")
    store.save(prepared, Path(plan.output("transform")))
    facts = {
        "n_rows": prepared.ranked.ranks.n_rows,
        "n_features": prepared.ranked.ranks.n_columns,
        "n_groups": len(classes_of(study.target)[1]),
        "task": study.target.task,
        "classes": study.target.classes,
        "serves": _tasks_served(study),
    }
    _write_json(facts, plan.facts)
    print(*source.notes, *study.notes, sep="\n")


def mim(plan: Plan, runner: Runner, path: str) -> None:
    number, n_shards = map(int, Path(path).stem.split("-of-"))
    found = steps.search(plan.request, _load(plan, "transform"), runner, number - 1, n_shards)
    store.save_array(found, Path(path))
    print(f"Shard {number} of {n_shards} kept {len(found):,} candidates.")


def merge(plan: Plan, _: Runner, *paths: str) -> None:
    shortlists = (store.load_array(Path(path)) for path in paths)
    picked = steps.merge(plan.request, _load(plan, "transform"), shortlists)
    store.save(picked, Path(plan.output("merge")))
    print(f"Picked {len(picked):,} pairs, over all labelings.")


def relief(plan: Plan, runner: Runner) -> None:
    result = steps.relief(plan.request, _load(plan, "transform"), _load(plan, "merge"), runner)
    store.save(result, Path(plan.output("relief")))
    print(f"Scored {result.summary.height:,} pairs with {result.options['estimator']}.")


def signature(plan: Plan, runner: Runner) -> None:
    learnt = steps.learn(plan.request, _load(plan, "transform"), runner)
    store.save(learnt, Path(plan.output("signature")))
    print(learnt.no_signature or f"{learnt.signature}\n{learnt.validation}")


def report(plan: Plan, _: Runner) -> None:
    source, result = _load(plan, "transform").source, _load(plan, "relief")
    results = Results.of(plan.request, source, result, _load(plan, "signature"))
    results.write(plan.outdir)
    _write_json(plan.published(), plan.receipt)
    plan.tidy()
    print(results.summary(plan.outdir))


_JOBS: dict[str, Any] = {
    job.__name__: job for job in (transform, mim, merge, relief, signature, report)
}


def main(plan: str, rule: str, threads: str, *shards: str) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A cancelled job cleans up too.
    for stream in (sys.stdout, sys.stderr):  # The log is UTF-8, whatever the node's locale.
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        with warnings_as_lines():
            _JOBS[rule](Plan.load(plan), Runner.of(int(threads), progress=False), *shards)
    except (TspError, MemoryError) as error:
        say(ERROR + (OUT_OF_MEMORY if isinstance(error, MemoryError) else str(error)))
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


def _load(plan: Plan, rule: str) -> Any:
    return store.load(Path(plan.output(rule)))


def _write_json(value: object, path: str) -> None:
    with staged(path) as draft:
        draft.write_text(json.dumps(value))


def _tasks_served(study: Study) -> list[Task | None]:
    """The study's task, and None if the target's values lead to it by themselves."""
    try:
        with warnings.catch_warnings(action="ignore"):
            inferred = read_target(study.samples, study.target.name).task
    except TspError:
        return [study.target.task]
    return [study.target.task, None] if inferred == study.target.task else [study.target.task]


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
