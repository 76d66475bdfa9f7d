"""Designs that keep to every limit, yet have a shape that invites slow or deep work."""


def _entity(name, **more):
    fields = [{"name": "title", "type": "string"}, {"name": "at", "type": "date"}]
    return {"name": name, "count": 1000, "fields": fields, **more}


def _link(parent, child, most=3, **more):
    ends = {"name": f"{parent}-{child}", "parent": parent, "child": child}
    return {**ends, "kind": "one-to-many", "children": {"avg": 1, "max": most}, **more}


def _workload(entities, links):
    reads = [
        {"name": f"Read {link['name']}", "kind": "read", "entity": link["parent"]}
        | {"where": [{"field": "id"}], "with": [{"relationship": link["name"]}]}
        for link in links
    ]
    writes = [
        {"name": f"{kind} {entity['name']}", "kind": kind, "entity": entity["name"]}
        for entity in entities
        for kind in ("insert", "update", "delete")
    ]
    return [operation | {"per_second": 5} for operation in reads + writes]


def _design(entities, links, **more):
    parts = {"entities": entities, "relationships": links, "operations": _workload(entities, links)}
    return {"format": 1, "name": "Extreme", **parts, **more}


def _entities(size):
    return [_entity(f"E{number}") for number in range(size)]


def hub(size):
    """One entity is the parent of all others."""
    return _design(_entities(size + 1), [_link("E0", f"E{n + 1}") for n in range(size)])


def star(size):
    """One entity is the child of all others."""
    return _design(_entities(size + 1), [_link(f"E{n + 1}", "E0") for n in range(size)])


def chain(size):
    links = [_link(f"E{n}", f"E{n + 1}", 1, on_delete="cascade") for n in range(size - 1)]
    return _design(_entities(size), links)


def cascades(size):
    """Deleting any entity deletes from every other."""
    pairs = [(a, b) for a in range(size) for b in range(size) if a != b]
    links = [_link(f"E{a}", f"E{b}", on_delete="cascade") for a, b in pairs]
    return _design(_entities(size), links)


def required(design):
    """The same, where every parent must have a child, so that an insert brings them all along."""
    for link in design["relationships"]:
        link["children"]["min"] = 1
    return design


def required_chain(size):
    return required(chain(size))


def required_cycles(size):
    return required(cascades(size))


def wide(size):
    fields = [{"name": f"field{number}", "type": "string"} for number in range(size)]
    return _design(
        [_entity("E0", fields=fields), _entity("E1", fields=fields)], [_link("E0", "E1")]
    )


def busy(size):
    """Many operations on few entities."""
    design = hub(5)
    few = design["operations"]
    design["operations"] = [few[n % len(few)] | {"name": f"Step {n}"} for n in range(size)]
    return design


def ring(size):
    """Each shape holds the next one twice, and the last holds the first."""

    def holding(number):
        return [{"name": name, "type": "object", "shape": f"S{number % size}"} for name in "ab"]

    shapes = [{"name": f"S{number}", "fields": holding(number + 1)} for number in range(size)]
    return _design([_entity("E0", fields=holding(0))], [], shapes=shapes)
