"""The measurement to show with a design: as a chart, and in a report."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.template.loader import render_to_string
from django.utils.text import Truncator

from designer.caching import cached_property
from designer.measure.report import Measurement, fingerprint
from designer.models import MeasurementRun
from designer.text import byte_size
from designer.web.access import Opened
from designer.web.report.blocks import Block, Bullets, Paragraph, Picture, TableBlock

# The chart's geometry, in pixels.
BARS_WIDTH = 470
ROW_HEIGHT = 58


@dataclass
class ShownRun:
    run: MeasurementRun
    is_stale: bool

    @cached_property
    def measurement(self) -> Measurement:
        return self.run.measurement

    @property
    def caption(self) -> str:
        found = self.measurement
        clients = f", with {found.clients} clients" if found.clients > 1 else ""
        past = f", past a cache of {byte_size(found.cache_bytes)}" if found.cache_bytes else ""
        return (
            f"Revision {self.run.revision}, measured on {found.measured_at:%Y-%m-%d} on "
            f"{found.server}{clients}{past}. Costs are relative to the layout recommended then."
        )

    @property
    def chart(self) -> str:
        layouts = self.measurement.layouts
        scale = BARS_WIDTH / max(max(one.predicted, one.measured, one.high) for one in layouts)
        rows = [
            {
                "layout": layout,
                "name": Truncator(layout.name).chars(90),
                "top": position * ROW_HEIGHT,
                **{
                    key: round(scale * getattr(layout, key))
                    for key in ("predicted", "measured", "low", "high")
                },
            }
            for position, layout in enumerate(layouts)
        ]
        return render_to_string(
            "measure/chart.svg", {"rows": rows, "height": len(rows) * ROW_HEIGHT}
        )


def shown_with(opened: Opened) -> ShownRun | None:
    """The latest of this very design; else, for those who may see its past, a stale one."""
    done = opened.project.measurements.filter(state=MeasurementRun.State.DONE)
    if not done.exists():
        return None
    if fresh := done.filter(fingerprint=fingerprint(opened.design)).first():
        return ShownRun(fresh, is_stale=False)
    revision = opened.past.revision if opened.past else opened.project.head
    stale = done.filter(revision__lte=revision).first() if opened.can_follow else None
    return ShownRun(stale, is_stale=True) if stale else None


def report_blocks(shown: ShownRun | None) -> Iterator[Block]:
    if shown is None:
        return
    if shown.is_stale:
        yield Paragraph("Stale: the design has changed since this was measured.")
    yield Picture(shown.caption, shown.chart)
    yield TableBlock(
        ("Layout", "Predicted", "Measured", "95% interval", "Verdict", "Data", "Indexes"),
        [
            (
                one.name,
                f"{one.predicted:.2f}×",
                f"{one.measured:.2f}×",
                "" if one.recommended else f"{one.low:.2f}–{one.high:.2f}",
                one.verdict,
                byte_size(one.data_bytes),
                byte_size(one.index_bytes),
            )
            for one in shown.measurement.layouts
        ],
    )
    yield Bullets(list(shown.measurement.notes))
