from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from evo.cli import output
from evo.cli.options import ApiBase, Candidates, Json, MaxCalls, MaxCost
from evo.cli.rounds import LiveView, spend

Name = Literal["bird", "spider", "insightbench", "ddr", "cq4oe", "workspace"]
Arm = StrEnum("Arm", ["none", "static", "memory", "pasted", "initial", "evolved"])
Step = StrEnum("Step", ["gate", "attribution", "diagnosis", "typed-patches"])
Family = Literal["terms", "mappings", "constraints", "relations", "evidence"]


def _ablation(metavar: str, text: str) -> object:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Ablations")


def command(
    name: Annotated[
        Name,
        typer.Argument(metavar="NAME", show_choices=False, help="bird, spider, insightbench, ddr, cq4oe or workspace."),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The benchmark, in its published layout.")] = Path(),
    task: Annotated[
        Literal["term", "onto"] | None, typer.Option(metavar="NAME", help="Of cq4oe: term (the default) or onto.")
    ] = None,
    backbone: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="What answers. Repeat for transfer.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="What builds and proposes.")] = None,
    judge: Annotated[str | None, typer.Option(metavar="NAME", help="The model that marks open answers.")] = None,
    arm: Annotated[
        list[Arm] | None, typer.Option(metavar="NAME", help="none, static, memory, pasted, initial or evolved.")
    ] = None,
    rounds: Annotated[int, typer.Option(min=0, metavar="N", help="The most rounds in each fold.")] = 10,
    oracle: Annotated[bool, typer.Option("--oracle", help="Show the agent each question's hint.")] = False,
    python: Annotated[bool, typer.Option("--python", help="Give every arm Python, in a sandbox.")] = False,
    without: Annotated[list[Step] | None, _ablation("STEP", "gate, attribution, diagnosis or typed-patches.")] = None,
    layer: Annotated[
        Literal["content", "schema", "tools"] | None, _ablation("NAME", "Evolve only content, schema or tools.")
    ] = None,
    mask: Annotated[Family | None, _ablation("FAMILY", "Withhold terms, mappings, or another family.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Take only this many questions.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses the folds.")] = 0,
    predictions: Annotated[Path | None, typer.Option(metavar="PATH", help="Score these, and run nothing.")] = None,
    out: Annotated[Path | None, typer.Option("--output", metavar="DIR", help="By default, .evo/bench/NAME.")] = None,
    candidates: Candidates = 1,
    api_base: ApiBase = None,
    max_cost: MaxCost = None,
    max_calls: MaxCalls = None,
    as_json: Json = False,
) -> None:
    """Compare the ontology with its rivals, on a benchmark or your own workload."""
    from evo.agents.meter import Meter
    from evo.bench.experiment import BenchPlan
    from evo.bench.results import tables
    from evo.bench.run import Bench
    from evo.workspace.workspace import Workspace

    plan = BenchPlan(
        backbones=tuple(dict.fromkeys(backbone or ["offline"])),
        model=model,
        arms=tuple(map(str, arm or Arm)),
        rounds=rounds,
        without=tuple(map(str, without or ())),
        layer=layer,
        mask=mask,
        oracle=oracle,
        python=python,
        seed=seed,
        limit=limit,
        candidates=candidates,
    )
    meter = Meter(max_cost, max_calls)
    results_folder = (out or Workspace(Path()).cache("bench", f"{name}-onto" if task == "onto" else name)).resolve()
    with output.progress() as show:
        view = LiveView(show, meter)
        data = Bench(name, folder, results_folder, plan, judge, api_base, meter, task).run(
            predictions, view.at, view.answered
        )
    if as_json:
        output.emit(data)
        return
    for table in tables(data):
        output.say(table.title, "bold")
        output.table(table.headers, table.rows)
        output.say()
    for note in data.get("notes", ()):
        output.say(note)
    if not predictions:
        output.say(f"Written to {results_folder}. {spend(meter)}".strip())
