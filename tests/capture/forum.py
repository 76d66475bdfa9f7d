"""The design of `forum_app.cjs`, what its requests amount to, and a simulation of its traffic."""

import heapq
import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from io import BytesIO
from itertools import count
from random import Random

from designer.capture.merging import merge
from designer.capture.reading import read_traffic
from designer.capture.shapes import standard, text_of
from designer.capture.traffic import shape
from designer.design.file import design_from_data
from designer.design.graph import Graph
from designer.importers.streams import Source


def _entity(name, /, **fields):
    listed = [
        {"name": key, **(t if isinstance(t, dict) else {"type": t})} for key, t in fields.items()
    ]
    return {"name": name, "fields": listed}


FORUM = design_from_data({
    "format": 2,
    "name": "Forum",
    "entities": [
        _entity("User", name="string", email="string"),
        _entity("Tag", label="string"),
        _entity("Comment", text="string", createdAt="date"),
        _entity("Post", title="string", slug={"type": "string", "unique": True}, createdAt="date",
                status={"type": "string", "enum": ["draft", "published"]},
                commentCount={"type": "double", "nullable": True}),
    ],
    "relationships": [
        {"name": "posts", "parent": "User", "child": "Post", "parents": {"field": "author"}},
        {"name": "written", "parent": "User", "child": "Comment", "parents": {"field": "author"}},
        {"name": "comments", "parent": "Post", "child": "Comment"},
        {"name": "tags", "parent": "Post", "child": "Tag", "kind": "many-to-many"},
    ],
})  # fmt: skip
_NEWEST = {"sort": [{"field": "createdAt", "descending": True}], "limit": 3}
_AUTHOR = {"relationship": "posts", "fields": ["name"]}
_COUNT = {"relationship": "comments", "count": True}
REQUESTS = {
    "showPost": shape(kind="read", entity="Post", where=[{"field": "slug"}], with_=[
        _AUTHOR, _COUNT, {"relationship": "tags", "fields": ["label"]},
        {"relationship": "comments", **_NEWEST,
         "with": [{"relationship": "written", "fields": ["name"]}]},
    ]),
    "frontPage": shape(kind="read", entity="Post", **_NEWEST, with_=[_AUTHOR, _COUNT],
                       where=[{"field": "status", "value": "published"}]),
    "showUser": shape(kind="read", entity="User", where=[{"field": "id"}]),
    "commentsOfPost": shape(kind="read", entity="Comment", where=[{"relationship": "comments"}],
                            limit=4,
                            with_=[{"relationship": "written", "fields": ["name", "email"]}]),
    "addComment": shape(kind="insert", entity="Comment"),
    "tagPost": shape(kind="link", relationship="tags"),
}  # fmt: skip
MIX = {"showPost": 5, "frontPage": 2, "showUser": 3, "commentsOfPost": 2, "addComment": 2}
MIX["tagPost"] = 1
START = datetime(2026, 3, 1, tzinfo=UTC)


def capture(*texts, design=FORUM, **options):
    contents = (text.encode() if isinstance(text, str) else text for text in texts)
    files = [Source(f"file{n}.log", BytesIO(content)) for n, content in enumerate(contents, 1)]
    return merge(design, read_traffic(design, files, **options))


def rates_in(design, expected=REQUESTS):
    """By the names in `expected`. Any other operation goes by its shape."""
    graph = Graph(design)
    names = {text_of(standard(graph, one)): name for name, one in expected.items()}
    texts = {text_of(standard(graph, one)): one for one in design.operations}
    return {names.get(text, text): one.per_second for text, one in texts.items()}


def rates(captured, expected=REQUESTS):
    return rates_in(captured.design, expected)


def assert_close(found, counts, tolerance=0.1):
    """Each within the tolerance, and next to nothing besides."""
    wrong = {
        n: (found.get(n), c) for n, c in counts.items() if abs(found.get(n, 0) - c) > tolerance * c
    }
    others = {name: rate for name, rate in found.items() if name not in counts}
    assert not wrong, (wrong, others)
    assert sum(others.values()) <= 0.03 * sum(counts.values()), others


def line(ms, command, collection=None, *, connection=1, session=1, database="forum", **facts):
    """As MongoDB 8 writes it. Without a `session`, it is a statement of an update or delete."""
    if session:
        command = command | {"lsid": {"id": {"$uuid": f"{session:032}"}}, "$db": database}
    name = collection or next(iter(command.values()))
    attr = {"type": "command" if session else "update" if "u" in command else "remove"}
    attr |= {"ns": f"{database}.{name}", "command": command, "planSummary": "IXSCAN { _id: 1 }"}
    attr |= {"numYields": 0, "remote": f"10.0.0.1:{5000 + connection}", "durationMillis": 0}
    return event(ms, 51803, "Slow query", attr | facts, f"conn{connection}")


def event(ms, number, message, attr, context="main"):
    time = (START + timedelta(milliseconds=ms)).isoformat(timespec="milliseconds")
    entry = {"t": {"$date": time}, "s": "I", "c": "COMMAND", "id": number, "ctx": context}
    return json.dumps(entry | {"msg": message, "attr": attr}, separators=(",", ":")) + "\n"


def oid(kind, number):
    return {"$oid": f"{kind}{number:023x}"}


def _calls(kind, random, posts):
    """Each is a command with how many documents it finds. A post's relatives never change."""
    post = random.randrange(posts)
    authors = [oid("a", (post * 7 + n * n) % posts) for n in range(4)]
    one, names = {"limit": 1, "singleBatch": True}, {"projection": {"name": 1}}
    newest = {"sort": {"createdAt": -1}, "limit": 3}
    if kind == "showPost":
        yield {"find": "posts", "filter": {"slug": f"p{post}"}, **one}, 1
        yield {"find": "users", "filter": {"_id": {"$in": [oid("a", post)]}}, **names}, 1
        yield {"find": "tags", "filter": {"_id": {"$in": [oid("c", post % 9), oid("c", 9)]}}}, 2
        found = 3 if post % 5 else 0
        yield {"find": "comments", "filter": {"post": {"$in": [oid("b", post)]}}, **newest}, found
        if found:
            yield {"find": "users", "filter": {"_id": {"$in": authors[:3]}}, **names}, 3
    elif kind == "frontPage":
        yield {"find": "posts", "filter": {"status": "published"}, **newest}, 3
        yield {"find": "users", "filter": {"_id": {"$in": [oid("a", 1), oid("a", 2)]}}, **names}, 2
        for n in range(3):
            stages = [{"$match": {"post": oid("b", n)}}, {"$group": {"_id": 1, "n": {"$sum": 1}}}]
            yield {"aggregate": "comments", "pipeline": stages}, 1
    elif kind == "showUser":
        yield {"find": "users", "filter": {"_id": oid("a", post)}, **one}, 1
    elif kind == "commentsOfPost":
        yield {"find": "comments", "filter": {"post": oid("b", post)}, "limit": 4}, post % 5
        for author in authors[: post % 5]:
            yield {"find": "users", "filter": {"_id": author}, **one}, 1
    elif kind == "addComment":
        comment = {"_id": oid("d", random.getrandbits(60)), "text": "c", "post": oid("b", post)}
        yield {"insert": "comments", "documents": [comment]}, 1
        yield {"q": {"_id": oid("b", post)}, "u": {"$inc": {"commentCount": 1}}}, 1
    else:
        yield {"q": {"_id": oid("b", post)}, "u": {"$addToSet": {"tags": oid("c", post)}}}, 1


def simulate(requests, clients=1, *, seed=1, pool="latest", order="mixed", posts=200, mix=MIX):
    """The lines of a log, and how often each request was made.

    `pool`: a call gets the connection and the session that were given back "latest", or "any".
    `order`: "mixed", "in turn", or "in runs" of one kind.
    """
    random = Random(seed)
    turn = [kind for kind, weight in mix.items() for _ in range(weight)]
    kinds = [turn[n % len(turn)] for n in range(requests)]
    if order == "mixed":
        kinds = random.choices(turn, k=requests)
    waiting = iter(sorted(kinds) if order == "in runs" else kinds)
    free, ticks, lines = list(range(1, 2 * clients + 4)), count(), []
    # When, a tie-breaker, the rest of the client's request, and its call that then ends.
    agenda = [(random.random(), next(ticks), iter(()), None) for _ in range(clients)]
    heapq.heapify(agenda)
    while agenda:
        now, _, rest, running = heapq.heappop(agenda)
        if running:
            command, found, held, began = running
            keys = {"connection": held, "durationMillis": int(now - began)}
            if "q" in command:
                lines.append(line(now, command, "posts", session=None, nMatched=found, **keys))
                lines.append(line(now, {"update": "posts"}, "$cmd", session=held, **keys))
            else:
                lines.append(line(now, command, session=held, nreturned=found, **keys))
            free.append(held)
            heapq.heappush(agenda, (now + random.uniform(0.05, 0.6), next(ticks), rest, None))
            continue
        call = next(rest, None)
        if call is None and (kind := next(waiting, None)):
            call = next(rest := _calls(kind, random, posts))
        if call:
            held = free.pop(-1 if pool == "latest" else random.randrange(len(free)))
            end = now + 0.2 + random.expovariate(1 / 2)
            heapq.heappush(agenda, (end, next(ticks), rest, (*call, held, now)))
    return lines, Counter(kinds)
