"""A design that names its elements in every way that the format allows. Ids are readable."""

from designer.design.file import design_from_data


def _field(owner, name, type="string", **keys):
    return {"id": f"{owner}.{name}", "name": name, "type": type, **keys}


def small_blog():
    entities = [
        {"name": "User", "count": 50_000, "key": ["login"], "fields": [
            _field("User", "login", required=True), _field("User", "name"),
            _field("User", "home", "object", shape="Address"),
        ]},
        {"name": "Post", "count": 100_000, "unique": [["posts", "title"]], "fields": [
            _field("Post", "title", required=True), _field("Post", "createdAt", "date"),
            _field("Post", "links", "array", max_items=9, items={
                "type": "object", "fields": [_field("Post.links", "url")],
            }),
        ], "variants": {"discriminator": "kind", "cases": [
            {"id": "video", "name": "video", "fields": [_field("video", "seconds", "int")]},
        ]}},
        {"name": "Comment", "fields": [
            _field("Comment", "text"), _field("Comment", "createdAt", "date", required=True),
        ]},
        {"name": "Tag", "count": 800, "standalone": True, "fields": [_field("Tag", "label")]},
    ]  # fmt: skip
    relationships = [
        {"name": "posts", "parent": "User", "child": "Post", "strategy": "parent_ref",
         "copies": ["User.name"]},
        {"name": "comments", "parent": "Post", "child": "Comment", "children": {"avg": 20}},
        {"name": "tags", "parent": "Post", "child": "Tag", "kind": "many-to-many",
         "children": {"avg": 3, "max": 20}, "fields": [_field("tags", "weight", "int")]},
    ]  # fmt: skip
    operations = [
        {"id": "show", "name": "Show a post", "kind": "read", "entity": "Post", "per_second": 400,
         "where": [{"field": "id"}], "with": [
            {"relationship": "posts", "fields": ["name", ["home", "city"]]},
            {"relationship": "tags", "fields": ["label", "weight"]},
            {"relationship": "comments", "limit": 10,
             "sort": [{"field": "createdAt", "descending": True}]},
        ]},
        {"id": "search", "name": "Search", "kind": "read", "entity": "Post", "limit": 20,
         "where": [{"field": ["links", "url"]}, {"field": "seconds", "op": "range"},
                   {"relationship": "tags", "where": [{"field": "label", "op": "in"}]}],
         "sort": [{"field": "createdAt"}], "fields": ["title", "kind"]},
        {"id": "comment", "name": "Add a comment", "kind": "insert", "entity": "Comment",
         "per_second": 5},
        {"id": "retitle", "name": "Retitle", "kind": "update", "entity": "Post",
         "fields": ["title"]},
        {"id": "tag", "name": "Tag a post", "kind": "link", "relationship": "tags"},
    ]  # fmt: skip
    choice = {"strategy": "parent_ref", "copies": [["User", "name"]]}
    return design_from_data({
        "format": 1,
        "name": "Blog",
        "shapes": [{"id": "Address", "name": "Address", "fields": [_field("Address", "city")]}],
        "entities": [{"id": entity["name"], **entity} for entity in entities],
        "relationships": [{"id": link["name"], **link} for link in relationships],
        "operations": operations,
        "overrides": {"mongodb": {"Post": {
            "indexes": [{"fields": ["title", "-createdAt"]}, {"fields": ["links.url"]}],
            "ttl": {"seconds": 86_400, "field": "createdAt"},
        }}},
        "decisions": {"cosmos": {
            "relationships": {"posts": choice},
            "collections": {"User": {"name": "users", "key": ["/name"]}},
        }},
    })  # fmt: skip
