"""The layouts to try a design under, and whether their documents still say what they should."""

from decimal import Decimal
from fractions import Fraction
from itertools import product
from random import Random

from designer.advice import advise
from designer.advice.rivals import with_choices, without_pins
from designer.design.pins import HOUSING, obstacle
from designer.layout.slots import Role
from designer.queries.arguments import Wire
from designer.queries.signatures import sort_keys
from designer.queries.terms import Terms
from designer.records import arrange
from designer.records.arranging import Arranger, Batch
from designer.records.forms import DriverValues
from tests.queries.reference import script


def allowed_advice(design, seed=0, target="mongodb"):
    """Layouts that between them use every allowed choice of every relationship."""
    free = advise(without_pins(design), target)
    graph, random = free.layout.graph, Random(seed)
    options = {name: free.allowed(name) for name in graph.relationships}
    untried = {name: list(choices) for name, choices in options.items()}
    while any(untried.values()):
        chosen = {}
        for name in sorted(
            random.sample(list(options), len(options)), key=lambda n: not untried[n]
        ):
            link = graph.relationships[name]
            candidates = untried[name] + random.sample(options[name], len(options[name]))
            chosen[name] = next(c for c in candidates if not obstacle(graph, chosen, link, c))
            untried[name] = [choice for choice in untried[name] if choice != chosen[name]]
        yield advise(with_choices(free.design, chosen), target)


def script_for(advices, seed=0, **options):
    """One script that suits all these layouts of a design."""
    housed = {
        name
        for advice in advices
        for name, choice in advice.layout.choices.items()
        if choice.strategy in HOUSING
    }
    return script(
        advices[0].design,
        seed,
        housed=sorted(housed),
        target=advices[0].layout.target.name,
        **options,
    )


def rebased(data, layout):
    return type(data)(layout.graph, data.records, data.links)


def wire_of(layout):
    return Wire(layout.graph, layout.target)


def check_stored(documents_of, layout, reference):
    """{collection name: documents} are what arranging the reference's data afresh would give."""
    expected = arrange(layout, rebased(reference.data, layout))
    for collection in layout.collections:
        stored = documents_of[collection.name]
        for root in collection.roots:
            mark = root.with_role(Role.TYPE)
            ours, wanted = (
                [one for one in documents if mark is None or one[mark.name] == mark.value]
                for documents in (stored, expected[collection.name])
            )
            assert _summary(root, ours) == _summary(root, wanted), collection.name
            for slot, document in product(root.slots, ours):
                if slot.role is Role.SUBSET:
                    _check_subset(layout, reference, root, slot, document)


def _summary(root, documents):
    if root.kind == "bucket":
        items = root.with_role(Role.BUCKET)
        parent = root.with_role(Role.REFERENCE).name
        for bucket in documents:
            _check_bucket(root, items, bucket)
        return sorted(
            (_text(bucket[parent]), _essence(items.node, item))
            for bucket in documents
            for item in bucket[items.name]
        )
    return sorted(_essence(root, document) for document in documents)


def _text(value):
    if isinstance(value, dict):
        return repr(sorted((name, _text(member)) for name, member in value.items()))
    if isinstance(value, list):
        return repr([_text(member) for member in value])
    # A long may come back as an int, and from mongosh so may a double.
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if is_number and value == int(value):
        return str(int(value))
    return value.isoformat() if hasattr(value, "isoformat") else repr(value)


def _essence(node, stored):
    """Without the order of arrays, made-up ids, and what the reads or another check cover."""
    assert stored.keys() <= {slot.name for slot in node.slots} | {"_id"}
    essence = {}
    for slot in node.slots:
        if slot.role in (Role.DOCUMENT_ID, Role.SUBSET) or slot.snapshot:
            continue
        value = stored.get(slot.name)
        if slot.role is Role.SUM:
            # Its spelling depends on what was added and taken out, and so does a double's rounding.
            exact = Decimal(str(value))
            value = round(exact, 6) + 0 if slot.field.type == "double" else Fraction(exact)
        members = value if slot.many else [] if value is None else [value]
        essence[slot.name] = sorted(
            _essence(slot.node, m) if slot.node else _text(m) for m in members
        )
    return repr(essence)


def _check_bucket(root, items, bucket):
    held = bucket[items.name]
    assert 0 < len(held) == bucket[root.with_role(Role.BUCKET_COUNT).name] <= items.most
    for role, pick in ((Role.BUCKET_FIRST, min), (Role.BUCKET_LAST, max)):
        if edge := root.with_role(role):
            assert bucket[edge.name] == pick(
                one[items.node.holding(edge.source).name] for one in held
            )


def _check_subset(layout, reference, root, slot, document):
    """It holds a first N, however ties fall, and each as the child's own document has it."""
    wire, graph = wire_of(layout), reference.graph
    hop = graph.hop(slot.hop.name, "children")

    def row_of(entity, node, stored):
        records = reference.data.records[entity].items()
        return next(
            r
            for r, one in records
            if wire.identity(one.identity, entity) == stored[node.identity.name]
        )

    parent = row_of(hop.source, root, document)
    keys = sort_keys(Terms(graph), hop.other, slot.order, hop)
    ranks = reference.ranks(hop.other, reference.data.across(hop, parent), keys, hop, parent)
    rows = [row_of(hop.other, slot.node, entry) for entry in document[slot.name]]
    by_row = {row: rank for rank, row in ranks}
    assert len(set(rows)) == len(rows)
    assert [by_row[row] for row in rows] == [rank for rank, _ in ranks[: slot.most]]
    arranger = Arranger(layout, rebased(reference.data, layout), DriverValues())
    wanted = arranger._objects(slot.node, Batch(rows, slot.hop, [parent] * len(rows)))
    assert [_essence(slot.node, one) for one in document[slot.name]] == [
        _essence(slot.node, one) for one in wanted
    ]
