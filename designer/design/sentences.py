"""Reads a field, a relationship or an operation back as a plain sentence."""

from designer.caching import by_identity
from designer.design.fields import Field
from designer.design.graph import Graph, Hop
from designer.design.model import Entity, Relationship
from designer.design.operations import (
    SEARCHES,
    Condition,
    Grouping,
    Include,
    Operation,
    Ordering,
    Total,
)
from designer.design.values import Path, Toward, as_path
from designer.text import counted, figure, indefinite, listed, plural, quoted, words

# What one value, and several, of each type are called.
_NOUNS = {
    "string": ("text", "texts"),
    "int": ("a whole number", "whole numbers"),
    "long": ("a large whole number", "large whole numbers"),
    "double": ("a number", "numbers"),
    "decimal": ("an exact decimal", "exact decimals"),
    "bool": ("true or false", "true-or-false values"),
    "date": ("a date and time", "dates"),
    "objectId": ("an ObjectId", "ObjectIds"),
    "uuid": ("a UUID", "UUIDs"),
    "binary": ("binary data", "pieces of binary data"),
    "geoPoint": ("a place on the map", "places on the map"),
    "vector": ("a vector", "vectors"),
    "any": ("any value", "values of any type"),
    "object": ("an object", "objects"),
    "array": ("a list", "lists"),
    "map": ("a map", "maps"),
}
SIMILARITIES = {"cosine": "cosine", "dot": "dot product", "euclidean": "Euclidean distance"}
_NAMES_SHOWN = 6
# What a record is found by, when the caller gives the value.
_FOUND_BY = {
    "eq": "{}",
    "in": "any of several {} values",
    "range": "a range of {}",
    "prefix": "the start of {}",
    "text": "words in {}",
    "near": "nearness of {} to a point",
    "similar": "similarity of {} to a vector",
}
# Each comparison's verb, and what follows it unless the design fixes the value.
_COMPARED = {
    "eq": ("is", "a given value"),
    "ne": ("is not", "a given value"),
    "in": ("is", "one of several given values"),
    "range": ("is", "in a given range"),
    "prefix": ("starts with", "a given text"),
}
_MEASURES = {
    "count": "the number with",
    "sum": "the sum of",
    "avg": "the average of",
    "min": "the lowest",
    "max": "the highest",
}


def some(names: list[str], conjunction: str = "and") -> str:
    if len(names) > _NAMES_SHOWN:
        names = [*names[: _NAMES_SHOWN - 1], f"{len(names) - _NAMES_SHOWN + 1} more"]
    return listed(names, conjunction)


def _value(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return "null" if value is None else str(value).lower()
    if isinstance(value, int | float):
        return f"{value:,}"
    return quoted(value) if isinstance(value, str) else "a fixed value"


def _span(low: object, high: object) -> str:
    """ "1 to 5", "at least 1", "at most 5", "exactly 2", or nothing."""
    if low is None or high is None:
        bound, value = ("at most", high) if low is None else ("at least", low)
        return "" if value is None else f"{bound} {_value(value)}"
    return f"exactly {_value(low)}" if low == high else f"{_value(low)} to {_value(high)}"


def type_label(field: Field) -> str:
    """ "string", "[int]", "{Address}", "int | string": for lists of fields."""
    inner = type_label(field.items) if field.items else "any"
    labels = {"array": f"[{inner}]", "map": f"{{key: {inner}}}", "object": field.shape or "object"}
    labels["vector"] = f"vector({field.dimensions})"
    return " | ".join(labels.get(name, name) for name in field.types)


def _one_type(field: Field, name: str, several: bool) -> str:
    noun = _NOUNS[name][several]
    if name == "object" and field.shape:
        return f"{noun} shaped like {field.shape}"
    if name == "object" and field.fields:
        return f"{noun} with {some([inner.name for inner in field.fields])}"
    if name == "vector":
        numbers = counted(field.dimensions or 0, "number")
        return f"{noun} of {numbers}, compared by {SIMILARITIES[field.similarity]}"
    if name in ("array", "map"):
        size = _span(field.min_items or None, field.max_items)
        contents = _contents(field.items, several=True) if field.items else "values"
        return " ".join(filter(None, (noun, "of", size, contents)))
    if name in ("string", "binary") and (size := _span(field.min_length, field.max_length)):
        return f"{noun} of {size} {'characters' if name == 'string' else 'bytes'}"
    return noun


def _contents(field: Field, several: bool = False) -> str:
    text = listed([_one_type(field, name, several) for name in field.types], "or")
    rules = [
        field.enum and some([_value(value) for value in field.enum], "or"),
        _span(field.min, field.max),
        field.format and f"in {field.format} format",
        field.pattern and f"matching {field.pattern}",
    ]
    stated = [rule for rule in rules if rule]
    return f"{text} ({', '.join(stated)})" if stated else text


def describe_field(field: Field) -> str:
    """ "“title” is text of at most 200 characters. It is required and unique." """
    traits = ["required" if field.required else "optional"]
    if field.unique:
        traits.append("unique")
    notes = [f"is {listed(traits)}"]
    if field.nullable:
        notes.append("may be null")
    if field.default is not None:
        notes.append(f"defaults to {_value(field.default)}")
    return f"{quoted(field.name)} is {_contents(field)}. It {', and '.join(notes)}."


def describe_entity(graph: Graph, entity: Entity) -> str:
    count = graph.count(entity.name)
    amount = f"{figure(count)} {entity.name if count == 1 else plural(entity.name)}"
    key = [field.name for field in graph.identity(entity.name)]
    identity = f"identified by {listed(key)}" if key else "with a generated id"
    assumed = entity.count is None or entity.assumed
    return f"{'An assumed ' if assumed else ''}{amount}, each {identity}."


def _how_many(link: Relationship, toward: Toward) -> str:
    side, name = link.side(toward), link.entity(toward)
    if link.most(toward) == 1:
        return f"{'exactly' if side.min else 'at most'} one {name}"
    typically = "" if side.avg is None else f" (typically {figure(side.avg)})"
    return f"{_span(side.min or None, side.max) or 'any number of'} {plural(name)}{typically}"


@by_identity
def describe_relationship(link: Relationship) -> str:
    """ "Each Post has at most 20 Tags (typically 3); each Tag has any number of Posts." """
    return (
        f"Each {link.parent} has {_how_many(link, 'children')}; "
        f"each {link.child} has {_how_many(link, 'parents')}."
    )


def children_of(link: Relationship) -> str:
    return link.child if link.kind == "one-to-one" else plural(link.child)


def relationship_role(link: Relationship) -> str:
    """What tells it from its twins: its name, or "original language" for filmOriginalLanguage."""
    name, child = words(link.name), words(link.child)
    is_derived = child and name[: len(child)] == child and " " not in link.name
    return " ".join(name[len(child) :] if is_derived else ()) or link.name


@by_identity
def relationship_title(link: Relationship) -> str:
    """Names both ends: "Post → comments", "City → Addresses", "User → Orders (buyer)"."""
    child = children_of(link)
    name, parent, one, many = (
        "".join(filter(str.isalnum, text.casefold()))
        for text in (link.name, link.parent, link.child, plural(link.child))
    )
    last_word, role = link.child.casefold().split()[-1], relationship_role(link)
    if name in (one + parent, parent + one, parent + many):
        end = child
    elif role == link.name and any(word in name for word in (one, many, last_word)):
        end = link.name
    else:
        end = f"{child} ({role})"
    return f"{link.parent} {'↔' if link.kind == 'many-to-many' else '→'} {end}"


def describe_rate(per_second: float) -> str:
    """400 → "400 times a second"; 0.001 → "3.6 times an hour"."""
    if not per_second:
        return "hardly ever"
    periods = (("a second", 1), ("a minute", 60), ("an hour", 3600), ("a day", 86_400))
    long_enough = [p for p in periods if per_second * p[1] >= 0.9995] or [periods[-1]]
    # A slow rate was most likely typed for the period in which it is whole: "2k a day".
    whole = (p for p in long_enough if per_second < 1 and not round(per_second * p[1], 6) % 1)
    period, seconds = next(whole, long_enough[0])
    times = counted(per_second * seconds, "time")
    return f"{'once' if times == '1 time' else times} {period}"


def _paths(fields: tuple[str | Path, ...]) -> str:
    return some([".".join(as_path(field)) for field in fields])


def told_apart(graph: Graph, hop: Hop) -> str:
    """ " (original language)", or nothing if no other hop joins the same two entities."""
    twins = sum(other.other == hop.other for other in graph.hops_from[hop.source])
    return f" ({relationship_role(hop.relationship)})" if twins > 1 else ""


def describe_hop(graph: Graph, hop: Hop) -> str:
    """ "Comments", with the relationship's role where that alone would be ambiguous."""
    name = plural(hop.other) if hop.many else hop.other
    if hop.other == hop.source:
        name = f"{'parent' if hop.toward == 'parents' else 'child'} {name}"
    return name + told_apart(graph, hop)


def describe_test(condition: Condition) -> str:
    """ "is not “draft”": what a condition, other than a search, asks of its field."""
    value = condition.value
    if condition.op == "exists":
        return "is missing" if value is False else "is set"
    verb, operand = _COMPARED[condition.op]
    if condition.op == "range" and isinstance(value, list):
        ends = zip(("at least", "below"), value, strict=True)
        operand = listed((f"{word} {_value(end)}" for word, end in ends if end is not None), "but")
    elif isinstance(value, list):
        operand = some([_value(one) for one in value], "or")
    elif value is not None:
        operand = _value(value)
    return f"{verb} {operand}"


def _related(graph: Graph, entity: str, item: Condition) -> str:
    hop = graph.hop_of(entity, item)
    other = describe_hop(graph, hop) if hop.other == entity else hop.other + told_apart(graph, hop)
    if not item.where:
        return f"of one {other}"
    matching = _conditions(graph, hop.other, item.where).strip()
    if matching.startswith("by "):
        matching = f"found {matching}"
    # Without brackets, the outer conditions would seem to continue the inner ones.
    is_long = not all(one.relationship or _is_open(one) for one in item.where)
    return f"having {indefinite(other)} {f'({matching})' if is_long else matching}"


def _is_open(item: Condition) -> bool:
    return item.field is not None and item.op in _FOUND_BY and item.value is None


def _clause(graph: Graph, entity: str, item: Condition) -> str:
    if item.any:
        return "either " + " or ".join(_clause(graph, entity, option) for option in item.any)
    if item.relationship:
        return f"it is {'one ' if item.where else ''}{_related(graph, entity, item)}"
    return f"{'.'.join(item.path)} {describe_test(item)}"


def _conditions(graph: Graph, entity: str, conditions: tuple[Condition, ...]) -> str:
    related = [_related(graph, entity, item) for item in conditions if item.relationship]
    by = [_FOUND_BY[item.op].format(".".join(item.path)) for item in filter(_is_open, conditions)]
    others = [item for item in conditions if not (item.relationship or _is_open(item))]
    clauses = [_clause(graph, entity, one) for one in sorted(others, key=lambda c: bool(c.any))]
    parts = (listed(related), by and f"by {listed(by)}", clauses and f"where {listed(clauses)}")
    return "".join(f" {text}" for text in parts if text)


def describe_total(total: Total) -> str:
    """ "the sum of tokens"."""
    return f"{_MEASURES[total.of]} {'.'.join(total.path)}" if total.path else "the number"


def _totals(totals: tuple[Total, ...]) -> str:
    return listed(f"{describe_total(total)} as {quoted(total.name)}" for total in totals)


def _is_latest(graph: Graph, entity: str, sort: tuple[Ordering, ...]) -> bool:
    field = graph.field_at(entity, sort[0].path) if len(sort) == 1 and sort[0].field else None
    return field is not None and field.type == "date" and sort[0].descending


def describe_sort_key(graph: Graph, entity: str, item: Ordering, of_groups: bool) -> str:
    if item.relationship is None:
        return ".".join(item.path)
    if of_groups:
        group = Grouping(relationship=item.relationship, to=item.to)
        return describe_group(graph, entity, group)
    return f"number of {describe_hop(graph, graph.hop_of(entity, item))}"


def describe_group(graph: Graph, entity: str, group: Grouping) -> str:
    name = ".".join(group.path) or describe_hop(graph, graph.hop_of(entity, group))
    return f"{group.unit} of {name}" if group.unit else name


def _order(graph: Graph, entity: str, sort: tuple[Ordering, ...], of_groups: bool = False) -> str:
    keys = [
        describe_sort_key(graph, entity, item, of_groups)
        + (" descending" if item.descending else "")
        for item in sort
    ]
    return f" in order of {', then '.join(keys)}" if keys else ""


def _selection(graph: Graph, entity: str, noun: str, item: Operation | Include) -> tuple[str, str]:
    """The words before and after the conditions: ("latest 10 Comments", "")."""
    if isinstance(item, Operation) and item.paged:
        return noun, f"{_order(graph, entity, item.sort)}, in pages of {item.limit:,}"
    if item.limit == 1 and noun == plural(entity):
        if _is_latest(graph, entity, item.sort):
            return f"latest {entity}", ""
        return f"first {entity}", _order(graph, entity, item.sort)
    if item.limit and _is_latest(graph, entity, item.sort):
        return f"latest {item.limit:,} {noun}", ""
    first = f"first {item.limit:,} " if item.limit else ""
    return first + noun, _order(graph, entity, item.sort)


def _includes(graph: Graph, entity: str, items: tuple[Include, ...], whose: str) -> str:
    phrases = []
    for item in items:
        hop = graph.hop_of(entity, item)
        noun = describe_hop(graph, hop)
        if item.count:
            phrases.append(f"{whose} number of {noun}")
        if item.totals:
            phrases.append(f"totals of {whose} {noun} ({_totals(item.totals)})")
        if item.count or item.totals:
            continue
        phrase = f"{whose} {''.join(_selection(graph, hop.other, noun, item))}"
        details = [_paths(item.fields)] if item.fields else []
        if item.with_:
            inner = _includes(graph, hop.other, item.with_, "their" if hop.many else "its")
            details.append(f"with {inner}")
        phrases.append(f"{phrase} ({', '.join(details)})" if details else phrase)
    return listed(phrases)


def finds_one(graph: Graph, entity: str, operation: Operation) -> bool:
    if any(item.op in SEARCHES for item in operation.where):
        return False
    equal = {item.path for item in operation.conditions if item.field and item.op == "eq"}
    key = {(field.name,) for field in graph.identity(entity)}
    fields = (graph.field_at(entity, path) for path in equal)
    by_key = ("id",) in equal or bool(key and key <= equal)
    given = {path[0] for path in equal if len(path) == 1}
    given |= {item.relationship for item in operation.where if item.relationship and not item.where}
    is_unique = any(field and field.unique for field in fields)
    is_unique |= any(map(given.issuperset, graph.entities[entity].unique))
    return operation.kind in ("insert", "upsert") or by_key or is_unique


def _aggregate(graph: Graph, entity: str, operation: Operation) -> str:
    records = f"{'the' if operation.where else 'all'} {plural(entity)}"
    records += _conditions(graph, entity, operation.where)
    groups = listed(describe_group(graph, entity, group) for group in operation.group_by)
    if not groups:
        return f"total {records}: {_totals(operation.totals)}"
    order = _order(graph, entity, operation.sort, of_groups=True)
    if operation.limit:
        order = f" keeping the first {operation.limit:,}{order}"
    ending = f",{order}" if order else ""
    if not operation.totals:
        return f"list each {groups} among {records}{ending}"
    return f"total {records}, for each {groups}: {_totals(operation.totals)}{ending}"


def _action(graph: Graph, operation: Operation) -> str:
    entity, kind = operation.entity, operation.kind
    if entity is None:
        link = graph.relationships[operation.relationship or ""]
        joint = "to" if kind == "link" else "from"
        return f"{kind} {indefinite(link.child)} {joint} {indefinite(link.parent)}"
    if kind == "aggregate":
        return _aggregate(graph, entity, operation)
    one = finds_one(graph, entity, operation)
    subject, order = indefinite(entity), ""
    if not one:
        subject, order = _selection(graph, entity, plural(entity), operation)
        subject = f"{'the' if operation.limit or operation.where else 'all'} {subject}"
    is_change = kind in ("update", "upsert")
    verbs = [f"update {_paths(operation.fields)}"] if is_change and operation.fields else []
    if operation.increments:
        verbs.append(f"raise {_paths(operation.increments)}")
    verb = f"{', and '.join(verbs)} of" if verbs else "update" if is_change else kind
    if order and not all(one.relationship or _is_open(one) for one in operation.where):
        order = f",{order}"
    text = f"{verb} {subject}{_conditions(graph, entity, operation.conditions)}{order}"
    if kind == "upsert":
        text += ", creating it if there is none"
    if operation.fields and not is_change:
        text += f" (only {_paths(operation.fields)})"
    if operation.with_:
        text += f" with {_includes(graph, entity, operation.with_, 'its' if one else 'their')}"
    return text


def describe_operation(graph: Graph, operation: Operation) -> str:
    """ "400 times a second, read a Post by id with its latest 10 Comments." """
    rate = describe_rate(operation.per_second)
    return f"{rate[0].upper()}{rate[1:]}, {_action(graph, operation)}."
