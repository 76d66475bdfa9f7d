from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Bar
from rich.table import Column, Table

from designer.commands.arguments import add_json
from designer.design.file import load_design
from designer.measure.contenders import contenders
from designer.measure.report import LayoutResult, Measurement, write_measurement
from designer.measure.run import Budget, Progress, measure
from designer.measure.stopping import deferred_signals
from designer.text import byte_size, counted, figure


def configure(parser: ArgumentParser) -> None:
    add, usual = parser.add_argument, Budget()
    add("design", type=Path, metavar="DESIGN", help="a *.design.json file")
    add("--uri", required=True, help="the server; a database named in it is never touched")
    add("--relationship", metavar="NAME", help="measure this one's alternatives instead")
    add("--records", type=int, default=usual.records, help="for each layout (%(default)s)")
    add("--megabytes", type=float, default=usual.megabytes, help="for each layout (%(default)s)")
    add("--seconds", type=float, default=usual.seconds, help="of replay in all (%(default)s)")
    add("--clients", type=int, default=usual.clients, help="that call at once (%(default)s)")
    add(
        "--outgrow-cache",
        action="store_true",
        help="load more data than the server's cache holds, in place of --records and --megabytes",
    )
    add(
        "--even-if-shared",
        action="store_true",
        help="outgrow the cache although that slows the server's other databases",
    )
    add("--seed", type=int, default=1, help="of the data and the calls (%(default)s)")
    add_json(parser)


def run(arguments: Namespace) -> int:
    design = load_design(arguments.design)
    budget = Budget(**{option.name: getattr(arguments, option.name) for option in fields(Budget)})
    with _progress() as progress:
        measurement = measure(
            design,
            arguments.uri,
            budget,
            rivals=contenders(design, arguments.relationship),
            seed=arguments.seed,
            progress=progress,
        )
    if arguments.json:
        print(write_measurement(measurement))
    else:
        _print(measurement)
    return 0


@contextmanager
def _progress() -> Iterator[Progress]:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    columns = (BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    bar = Bar(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=2,
    )
    task, said = bar.add_task("", total=1), ""

    def progress(share: float, text: str) -> None:
        nonlocal said
        if stopped:
            console.print("Stopped. Dropping the scratch databases.")
            raise KeyboardInterrupt
        bar.update(task, completed=share, description=text)
        stage = text.partition(", round")[0]
        if not console.is_terminal and stage != said:
            console.print(f"{share:4.0%} {(said := stage)}")

    with deferred_signals() as stopped, bar:
        yield progress


def _table(title: str, first: str, *figures: str) -> Table:
    columns = (Column(heading, justify="right") for heading in figures)
    return Table(first, *columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)


def _print(measurement: Measurement) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = max(console.width, 120)
    title = f"{measurement.design} on {measurement.server}: cost relative to the recommended layout"
    summary = _table(title, "Layout", "Predicted", "At full size", "Measured", "95% interval", "")
    for layout in measurement.layouts:
        costs = (layout.predicted, layout.predicted_at_full_size, layout.measured)
        interval = "" if layout.recommended else f"{layout.low:.2f}–{layout.high:.2f}"
        summary.add_row(layout.name, *(f"{cost:.2f}×" for cost in costs), interval, layout.verdict)
    console.print(summary)
    for layout in measurement.layouts:
        console.print(_operations(layout))
    for note in measurement.notes:
        console.print(note)


def _operations(layout: LayoutResult) -> Table:
    pages = layout.pages_missed
    missed = "" if pages is None else f"Cache misses: {counted(pages, 'page')} a call. "
    title = (
        f"{layout.name}: {byte_size(layout.data_bytes)} of data "
        f"({byte_size(layout.predicted_data_bytes)}), "
        f"{byte_size(layout.index_bytes)} of indexes ({byte_size(layout.predicted_index_bytes)}). "
        f"{missed}Predictions in brackets."
    )
    headings = (
        "Calls",
        "Median ms",
        "Spread",
        "p95",
        "(Trips)",
        "Requests",
        "Documents",
        "Keys",
        "Bytes",
    )
    table = _table(title, "Operation", *headings)
    for one in layout.operations:
        times = (f"{time:.2f}" for time in (one.median_ms, one.spread_ms, one.p95_ms))
        efforts = (f"{found} ({expected})" for found, expected in one.efforts)
        table.add_row(one.name, str(one.calls), *times, f"({figure(one.predicted_cost)})", *efforts)
    return table
