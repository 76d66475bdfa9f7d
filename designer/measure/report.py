"""What a measurement found: the JSON that the command prints and the app stores."""

import json
from hashlib import sha256
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, ValidationError
from pydantic import Field as Key

from designer import limits
from designer.design.faults import design_error
from designer.design.file import to_data
from designer.design.model import Design
from designer.design.sources import SOURCE_KEYS
from designer.design.values import Amount, Count, Flag, Name, Part, Positive, Text
from designer.errors import InputError
from designer.text import byte_size, decode, figure

Ratio = Annotated[float, Key(gt=0, le=limits.LARGEST_FIGURE)]


class Effort(Part):
    """What one call takes. The server reports `documents` and `keys` only to its profiler."""

    requests: Amount
    documents: Amount | None
    keys: Amount | None
    bytes: Amount


class OperationResult(Part):
    """Times are in milliseconds; `spread_ms` is the range of the middle half of the calls."""

    name: Name
    per_second: Amount
    calls: Count
    median_ms: Amount
    p95_ms: Amount
    spread_ms: Amount
    effort: Effort
    predicted_cost: Amount
    predicted_effort: Effort

    @property
    def efforts(self) -> list[tuple[str, str]]:
        """Each figure of `effort` beside its prediction, as text."""
        found, expected = (
            ["?" if value is None else figure(value) for _, value in effort]
            for effort in (self.effort, self.predicted_effort)
        )
        return list(zip(found, expected, strict=True))


class LayoutResult(Part):
    """Costs are the weighted workload's, relative to the recommended layout.

    `predicted` is for the data as loaded, `predicted_at_full_size` for the design's own counts.
    The measured ratio lies between `low` and `high` with 95% confidence. `pages_missed`: how many
    the server read into its cache for each call, where the data was made to outgrow that.
    """

    name: Text
    recommended: Flag
    predicted: Ratio
    predicted_at_full_size: Ratio
    measured: Ratio
    low: Ratio
    high: Ratio
    within_noise: Flag
    differences: tuple[Text, ...]
    data_bytes: Amount
    index_bytes: Amount
    predicted_data_bytes: Amount
    predicted_index_bytes: Amount
    operations: tuple[OperationResult, ...]
    pages_missed: Amount | None = None

    @property
    def verdict(self) -> str:
        if self.recommended:
            return "the baseline"
        if self.within_noise:
            return "within noise"
        return "slower" if self.measured > 1 else "faster"


class Measurement(Part):
    format: Literal[1] = 1
    design: Name
    fingerprint: Name
    measured_at: AwareDatetime
    server: Text
    records: Count
    rounds: Count
    seed: int
    clients: Positive = 1
    # The size of the server's cache, where the data was made to outgrow it.
    cache_bytes: Count | None = None
    notes: tuple[Text, ...]
    layouts: Annotated[tuple[LayoutResult, ...], Key(min_length=1, max_length=50)]


# Keys that change neither the data nor the workload.
_COSMETIC = frozenset(
    {
        "id",
        "description",
        "area",
        "assumed",
        "inferred",
        "reason",
        "answered",
        "captured",
        "measured_per_second",
        *SOURCE_KEYS,
    }
)


def fingerprint(design: Design) -> str:
    """Equal for two designs that would be measured alike."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(inner) for key, inner in value.items() if key not in _COSMETIC}
        return [plain(inner) for inner in value] if isinstance(value, list) else value

    data = to_data(design)
    keys = ("shapes", "entities", "relationships", "operations")
    relevant = [*(plain(data.get(key)) for key in keys), data.get("overrides", {}).get("mongodb")]
    return sha256(json.dumps([design.naming, *relevant], sort_keys=True).encode()).hexdigest()[:24]


def write_measurement(measurement: Measurement) -> str:
    return measurement.model_dump_json(indent=1)


def read_measurement(content: bytes) -> Measurement:
    what = "This is not the output of “nestwise measure --json”"
    if len(content) > limits.MEASUREMENT_BYTES:
        raise InputError(f"A measurement may be at most {byte_size(limits.MEASUREMENT_BYTES)}.")
    try:
        data = json.loads(decode(content))
    except (ValueError, RecursionError):
        raise InputError(f"{what}: it is not JSON, or is cut short.") from None
    if not isinstance(data, dict) or "layouts" not in data:
        raise InputError(f"{what}: it has no “layouts”.")
    try:
        return Measurement.model_validate(data)
    except ValidationError as error:
        fault = design_error(error, Measurement, data)
        place = "" if fault.place == "the design" else f"{fault.place}: "
        raise InputError(f"{what}: {place}{fault.problem}") from None
