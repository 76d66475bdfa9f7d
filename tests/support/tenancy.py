"""Designs for Cosmos DB whose best key is not a value that the items would have anyway."""

from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation

ONE = {"parents": {"min": 1}}


def of(*relationships):
    """A condition that goes up through these relationships, and names the id at their end."""
    inner = {"where": of(*relationships[1:])} if relationships[1:] else {}
    return [{"relationship": relationships[0], **inner}]


def on_cosmos(entities, links, operations, **overrides):
    keys = {"overrides": {"cosmos": overrides}} if overrides else {}
    return design(entities, links, operations, target="cosmos", **keys)


def tasks(*more, project=ONE, task=ONE, **overrides):
    """Tenants have projects, which have tasks."""
    entities = [entity("Tenant", 5000), entity("Project", 500_000), entity("Task", 5 * 10**7, 600)]
    links = [link("Tenant", "Project", 100, **project), link("Project", "Task", 100, **task)]
    operations = [
        operation("read", "Task", 200, "due", where=of("task", "project"), sort=NEWEST, limit=20),
        operation("read", "Task", 200, "in project", where=of("task"), limit=20),
        operation("insert", "Task", 20),
    ]
    return on_cosmos(entities, links, [*operations, *more], **overrides)


def events(*more, tenants=3, rate=9000, **overrides):
    entities = [entity("Tenant", tenants, standalone=True), entity("Event", 3 * 10**6, 3000)]
    operations = [
        operation("insert", "Event", rate),
        operation("read", "Event", 500, "recent", where=of("event"), sort=NEWEST, limit=10),
    ]
    links = [link("Tenant", "Event", 3e6 / tenants)]
    return on_cosmos(entities, links, [*operations, *more], **overrides)


def daily(*searches, rate=3000, day=None, **overrides):
    """Records that pour in, and a read for each (rate, fields) that names those fields."""
    fields = [day or field("day", format="date"), field("vin"), field("city")]
    reads = [
        operation(
            "read", "Log", often, " ".join(names), where=[{"field": n} for n in names], limit=9
        )
        for often, names in searches
    ]
    operations = [operation("insert", "Log", rate), *reads]
    return on_cosmos([entity("Log", 10**9, 500, fields)], [], operations, **overrides)


def sales(*more, by_product=300, count=10**9, **overrides):
    """They are read by customer and by product."""
    entities = [entity("Customer", 10**7), entity("Product", 10**5), entity("Sale", count, 300)]
    links = [
        link("Customer", "Sale", count / 10**7, name="buyer", **ONE),
        link("Product", "Sale", count / 10**5, name="sold", **ONE),
    ]
    latest = {"sort": NEWEST, "limit": 10, "fields": ["label", "at"]}
    operations = [
        operation("insert", "Sale", count / 10**8),
        operation("read", "Sale", 1000, "of customer", where=of("buyer"), **latest),
        operation("read", "Sale", by_product, "of product", where=of("sold"), **latest),
    ]
    return on_cosmos(entities, links, [*operations, *more], **overrides)


def sessions(where=BY_ID):
    entities = [entity("User", 500_000), entity("Session", 2 * 10**7)]
    operations = [
        operation("read", "Session", 200, "mine", where=of("session"), sort=NEWEST, limit=20),
        operation("read", "Session", 300, "open", where=where),
        operation("update", "Session", 200, "touch", where=where, fields=["at"]),
    ]
    return on_cosmos(entities, [link("User", "Session", 40, **ONE)], operations)
