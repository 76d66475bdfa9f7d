"""Short ways to write designs in tests."""

from designer.design.file import design_from_data

BY_ID = [{"field": "id"}]
NEWEST = [{"field": "at", "descending": True}]


def field(name, type="string", **keys):
    return {"name": name, "type": type, "required": True, **keys}


def entity(name, count=10_000, size=100, fields=(), **keys):
    usual = [field("label", avg_size=20), field("at", "date"), field("text", avg_size=size)]
    return {"name": name, "count": count, "fields": [*usual, *fields], **keys}


def link(parent, child, avg=3, most=None, name=None, **keys):
    children = {"avg": avg, "max": most}
    return {
        "name": name or child.lower(),
        "parent": parent,
        "child": child,
        "children": children,
        **keys,
    }


def shared(parent, child, most, most_parents, **keys):
    parents = {"avg": 2, "max": most_parents}
    return link(parent, child, 2, most, kind="many-to-many", parents=parents, **keys)


def operation(kind, subject, rate, name=None, along=None, **keys):
    noun = "relationship" if "link" in kind else "entity"
    keys |= {"with": along} if along else {}
    return {
        "name": name or f"{kind} {subject}",
        "kind": kind,
        noun: subject,
        "per_second": rate,
        **keys,
    }


def design(entities, relationships=(), operations=(), **keys):
    return design_from_data(
        {
            "format": 1,
            "name": "Sketch",
            "entities": [entity(one) if isinstance(one, str) else one for one in entities],
            "relationships": list(relationships),
            "operations": list(operations),
            **keys,
        }
    )
