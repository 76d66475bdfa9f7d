"""Designs, and edits to them, drawn from a seeded generator."""

from designer import edits
from designer.design.fields import Field
from designer.design.identifiers import with_ids
from designer.design.model import Entity, Relationship
from designer.design.operations import Operation
from designer.design.storage import Override
from designer.design.validation import validate
from designer.errors import InputError
from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation


def random_sketch(rng, relationships):
    names = [f"E{n}" for n in range(rng.randint(2, relationships + 1))]
    entities = [
        entity(
            name,
            rng.choice([200, 10**4, 10**7]),
            rng.choice([10, 200, 3000, 40_000]),
            standalone=rng.random() < 0.15,
        )
        for name in names
    ]
    links = []
    for number in range(relationships):
        avg, most = rng.choice([(2, 5), (20, 150), (40, None), (300, 1000), (2000, None)])
        flags = {flag: rng.random() < 0.1 for flag in ("atomic", "concurrent_writers")}
        if rng.random() < 0.25:
            flags |= {"kind": "many-to-many", "parents": {"avg": 4, "max": rng.choice([10, None])}}
        links.append(link(rng.choice(names), rng.choice(names), avg, most, f"r{number}", **flags))

    def include(start, depth):
        touching = [one for one in links if start in (one["parent"], one["child"])]
        for one in rng.sample(touching, min(len(touching), rng.randint(0, depth))):
            other = one["child"] if one["parent"] == start else one["parent"]
            how = rng.choice(
                [{}, {"fields": ["label"]}, {"count": True}, {"sort": NEWEST, "limit": 10}]
            )
            nested = [] if "count" in how else list(include(other, depth - 1))
            yield {"relationship": one["name"], **how, "with": nested}

    operations = []
    for number in range(rng.randint(2, 7)):
        name, rate = rng.choice(names), rng.choice([0.01, 1, 30, 500])
        kind = rng.choice(["read", "read", "read", "insert", "update", "delete"])
        keys = {}
        if kind == "read":
            where = rng.choice([BY_ID, BY_ID, [{"field": "label"}]])
            keys = {"where": where, "along": list(include(name, 2))}
        operations.append(operation(kind, name, rate, f"o{number}", **keys))
    return design(entities, links, operations, target=rng.choice(["mongodb", "cosmos"]))


def random_edit(rng, sketch):
    """The design after one edit that users could make."""
    while True:
        try:
            edited = rng.choice(EDITS)(rng, sketch)
            validate(edited)
        except (ValueError, IndexError, InputError):
            continue
        return with_ids(edited)


def _any_field(rng, sketch):
    return rng.choice(rng.choice(sketch.entities).fields)


def _field_name(rng, sketch):
    """Often one that the layout derives, or gives a meaning to."""
    stem = rng.choice(sketch.entities).name
    stem = stem[0].lower() + stem[1:]
    derived = [stem, f"{stem}s", f"{stem}Id", f"{stem}Label", f"{stem}Count"]
    return rng.choice([*derived, "id", "_id", "type", "ttl", "label", f"more{rng.randrange(99)}"])


def add_field(rng, sketch):
    kinds = [{"avg_size": 5000}, {"unique": True}, {"type": "date"}, {"type": "int"}, {}]
    new = Field(**field(_field_name(rng, sketch), **rng.choice(kinds)))
    return edits.add(sketch, new, rng.choice([*sketch.entities * 3, *sketch.relationships]).id)


def change_field(rng, sketch):
    changes = [
        {"avg_size": rng.choice([5, 300, 90_000])},
        {"name": _field_name(rng, sketch)},
        {"required": rng.random() < 0.5},
        {"unique": True},
        {"enum": ("only",)},
    ]
    return edits.update(sketch, _any_field(rng, sketch).id, **rng.choice(changes))


def change_entity(rng, sketch):
    chosen = rng.choice(sketch.entities)
    changes = [
        {"count": rng.choice([None, 50, 10**5, 10**10])},
        {"standalone": not chosen.standalone},
        {"key": (rng.choice(chosen.fields).name,)},
        {"name": f"{rng.choice(sketch.entities).name}{rng.choice(['Line', 'Label'])}"},
    ]
    return edits.update(sketch, chosen.id, **rng.choice(changes))


def change_relationship(rng, sketch):
    changes = [
        {"children": rng.choice([{"avg": 1, "max": 2}, {"min": 1, "max": 9}, {"seen": 4}, {}])},
        {"parents": rng.choice([{"min": 1}, {"field": "ownerId"}])},
        {"on_delete": rng.choice(["cascade", "restrict", "set_null"])},
        {"strategy": rng.choice([None, "embed", "parent_ref", "two_way", "subset", "bucket"])},
        {"copies": ("label",)},
        {rng.choice(["atomic", "synced", "counted", "separate_permissions"]): True},
    ]
    return edits.update(sketch, rng.choice(sketch.relationships).id, **rng.choice(changes))


def change_rate(rng, sketch):
    rate = rng.choice([0, 0.001, 3, 5000])
    return edits.update(sketch, rng.choice(sketch.operations).id, per_second=rate)


def add_element(rng, sketch):
    name = f"New{rng.randrange(999)}"
    one, other = (rng.choice(sketch.entities).name for _ in range(2))
    across = rng.choice(sketch.relationships)
    how = rng.choice([{}, {"fields": ["label"]}, {"count": True}, {"limit": 5}])
    along = [{"relationship": across.name, **how}]
    model, data = rng.choice(
        [
            (Entity, entity(name)),
            (
                Relationship,
                link(one, other, 3, rng.choice([9, None]), name),
            ),
            (Operation, operation(rng.choice(["insert", "update", "delete"]), one, 50, name)),
            (Operation, operation("link", across.name, 5, name)),
            (Operation, operation("read", across.parent, 400, name, along, where=BY_ID)),
            (Operation, operation("read", across.child, 400, name, along, where=BY_ID)),
        ]
    )
    return edits.add(sketch, model.model_validate(data))


def delete_or_move(rng, sketch):
    elements = [*sketch.entities[2:], *sketch.relationships[2:], *sketch.operations]
    chosen = rng.choice([*elements, _any_field(rng, sketch)]).id
    return edits.move(sketch, chosen, 0) if rng.random() < 0.3 else edits.delete(sketch, chosen)[0]


def change_storage(rng, sketch):
    key = "partition_key" if sketch.target == "cosmos" else "shard_key"
    given = rng.choice([{"collection": "together"}, {key: ["label"]}, {"ttl": {"seconds": 60}}, {}])
    return edits.set_override(
        sketch, sketch.target, rng.choice(sketch.entities).name, Override.model_validate(given)
    )


EDITS = [
    *[add_field, change_field] * 3,
    *[change_entity, change_relationship, add_element] * 2,
    *[change_rate, delete_or_move, change_storage],
]
