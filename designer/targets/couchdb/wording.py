"""A plan's requests as they are sent. A body is JavaScript, over the operation's parameters."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from designer.caching import by_identity
from designer.design.operations import Operation
from designer.exports.javascript import SYNTAX, comment
from designer.exports.literals import Code
from designer.layout.model import Layout
from designer.queries.searches import obstacle
from designer.queries.signatures import SortKey, Test
from designer.targets.couchdb import costs
from designer.targets.couchdb.indexes import views_of
from designer.targets.couchdb.planning import plan_of
from designer.targets.couchdb.planning.places import position_of
from designer.targets.couchdb.plans import Fetch, Ids, Plan, Query, Reading, Records, Request, Save
from designer.targets.couchdb.views import View
from designer.text import listed, plural, quoted

# The one view in each design document.
VIEW_NAME = "rows"
built_views = by_identity(views_of)


class Http(NamedTuple):
    """A `path` may end in JavaScript between braces, which is to be percent-encoded."""

    method: str
    path: str
    body: str = ""


def http(request: Request, views: Mapping[View, View]) -> Http:
    sent = request.sent
    if isinstance(sent, Fetch):
        ids = sent.ids
        if not ids.among:
            return Http("GET", f"/db/{{{ids.value}}}")
        keys = (
            ids.among if ids.value == ids.each else f"{ids.among}.map(({ids.each}) => {ids.value})"
        )
        return Http(
            "POST", "/db/_all_docs", SYNTAX.literal({"keys": Code(keys), "include_docs": True})
        )
    if isinstance(sent, Query):
        return _query(sent, request.records, views[sent.view])
    if sent.is_one_document and sent.action == "delete":
        return Http("DELETE", "/db/{doc._id}?rev={doc._rev}")
    if sent.is_one_document:
        return Http("PUT", "/db/{doc._id}", "doc")
    docs = "docs"
    if sent.action == "delete":
        docs = "docs: docs.map(({ _id, _rev }) => ({ _id, _rev, _deleted: true }))"
    return Http("POST", "/db/_bulk_docs", f"{{ {docs} }}")


def _query(query: Query, records: Records, view: View) -> Http:
    path = f"/db/_design/{view.name}/_view/{VIEW_NAME}"
    options = _options(query, records)
    lists = list(dict.fromkeys((one.among, one.each) for one in query.equal if one.among))
    if not lists:
        return Http("POST", path, SYNTAX.literal(options))
    queries = f"({SYNTAX.literal(options, used=40)})"
    for depth, (among, each) in enumerate(reversed(lists)):
        queries = f"{among}.{'flatMap' if depth else 'map'}(({each}) => {queries})"
    return Http("POST", f"{path}/queries", SYNTAX.literal({"queries": Code(queries)}))


def _options(query: Query, records: Records) -> dict[str, object]:
    """Read backwards, a view starts at the high end of a range."""
    start = [one.value for one in query.equal]
    low, high = query.bounds or ("", "{}" if start or query.after else "")
    first, last = (high, low) if query.descending else (low, high)
    if query.after:
        first = f"...({query.after} ?? [{first}])"
    options: dict[str, object] = {
        name: Code(f"[{', '.join(parts)}]")
        for name, end in (("startkey", first), ("endkey", last))
        if (parts := [*start, *filter(None, [end])])
    }
    if query.descending:
        options["descending"] = True
    elif query.bounds:
        options["inclusive_end"] = False
    if query.limit:
        options["limit"] = query.limit
    if query.group_level is None:
        options["reduce"] = False
    elif query.group_level > len(start):
        options["group_level"] = query.group_level
    if costs.sends_documents(records, query):
        options["include_docs"] = True
    return options


def requests(layout: Layout, operation: Operation) -> list[str]:
    """One text for each of its steps, but for the conflicts that end them."""
    return list(_Wording(layout, plan_of(layout.documents, operation)).texts())


def operation_text(layout: Layout, operation: Operation) -> str:
    plan = plan_of(layout.documents, operation)
    if refusal := " ".join(obstacle(layout, operation) or ()) or plan.refusal:
        return "\n".join(comment(f"It cannot run. {refusal}")) + "\n"
    parameters = plan.signature.parameters
    blocks = ["\n".join(comment(f"It takes {listed(parameters)}."))] if parameters else []
    texts = enumerate(_Wording(layout, plan).texts(), 1)
    blocks += [f"// Step {number}\n{text}" for number, text in texts]
    return "\n\n".join(blocks) + "\n"


class _Wording:
    def __init__(self, layout: Layout, plan: Plan) -> None:
        self._layout, self._plan = layout, plan
        self._explained: set[str] = set()

    def texts(self) -> Iterator[str]:
        views = built_views(self._layout)
        for request in self._plan.requests:
            method, path, body = http(request, views)
            before, after = (
                [line for note in notes(request) for line in comment(note)]
                for notes in (self._before, self._after)
            )
            yield "\n".join(filter(None, (*before, f"{method} {path}", body, *after)))

    def _source(self, records: Records) -> str:
        numbers = [
            str(number)
            for number, request in enumerate(self._plan.requests, 1)
            if request.records is records.fetched and not isinstance(request.sent, Save)
        ]
        return f"from step{'s' if numbers[1:] else ''} {listed(numbers)}"

    def _whose(self, records: Records) -> str:
        noun = records.entity or "pair"
        which = f"new {noun}" if records.is_new else f"{noun} {self._source(records)}"
        return f"{'the' if records.is_single else 'each'} {which}"

    def _variable(self, ids: Ids) -> str:
        records, hop, name = ids.records, ids.hop, "_id"
        if hop and records.is_new:
            named = f"{'each' if hop.many else 'the'} {hop.other} that {self._whose(records)} names"
            return f"{ids.name}: the _id of {named}."
        if hop:
            position = position_of(self._layout.documents, records.entity or records.store)
            spot = position.id_across(hop)
            turns = spot.trail[len(position.trail) :] or spot.trail if spot else ()
            name = ".".join(turn.name for turn in turns)
        return f"{ids.name}: the {name} of {self._whose(records)}."

    def _before(self, request: Request) -> Iterator[str]:
        if request.share < 1 and "creating" not in self._explained:
            self._explained.add("creating")
            yield "From here on, only if there is no such record yet."
        if isinstance(sent := request.sent, Save):
            yield self._saved(sent)
            return
        for ids in request.records.inputs:
            if ids.name not in self._explained:
                self._explained.add(ids.name)
                yield self._variable(ids)

    def _saved(self, save: Save) -> str:
        records, name = save.records, "doc" if save.is_one_document else "docs"
        if save.action == "insert":
            form = self._layout.documents.document(records.store).slots[0].value
            return f"{name}: new, with no _rev, and an _id that starts with {quoted(form)}."
        if records.are_buckets:
            return f"{name}: the bucket {self._source(records)} or, if that is full, a new one."
        text = f"{name}: the document of {self._whose(records)}"
        if save.action == "delete":
            return f"{text}."
        kept = _KEPT.get(save.purpose) if save.hop else None
        change = f"{kept} {plural(save.hop.other)} renewed" if kept and save.hop else "the change"
        return f"{text}, whole, with its _rev and {change}."

    def _after(self, request: Request) -> Iterator[str]:
        plan, (sent, records, *_) = self._plan, request
        if isinstance(sent, Query) and sent.group_level is not None:
            yield _VALUES[sent.view.measure.kind]
            group = sent.view.key[len(sent.equal) : sent.group_level]
            if any(part.coding == "exact" for part in group):
                yield "fromExactKey gives back each text in a row's key."
        elif not isinstance(sent, Save) and sent is records.requests[-1]:
            if isinstance(sent, Query) and sent.after:
                yield (
                    f"A row past the page starts the next one: pass its key, from part "
                    f"{len(sent.equal) + 1} on, as {sent.after}."
                )
            for found in (one for one in plan.used if one.fetched is records):
                yield from _then(plural(found.entity or "pair"), self._left_to_do(found))
        if request is not plan.requests[-1]:
            return
        if plan.goes_deeper:
            yield "The cascade may have more levels. Follow it likewise until one is empty."
        if groups := plan.signature.groups:
            order = [_direction(name, descending) for name, descending in groups.sort]
            yield from _then("groups", _ordering(order, groups.limit))

    def _left_to_do(self, records: Records) -> Iterator[str]:
        signature = self._plan.signature
        if records.checks:
            tested = listed(dict.fromkeys(map(_tested, records.checks)))
            yield f"keep those that pass the conditions on {tested}"
        is_queried = any(isinstance(request, Query) for request in records.requests)
        if is_queried and not (records.in_order or signature.operation.writes):
            yield "drop repeats"
        order = [] if records.in_order else list(map(_sorted, records.sort))
        is_limited = records.in_order and records.holder is None
        answer = self._plan.answer
        is_paged = signature.after and isinstance(answer, Reading) and records is answer.records
        yield from _ordering(order, None if is_limited or is_paged else records.limit)
        if is_paged and not is_limited:
            yield f"take the {records.limit:,} of the page"
        if records.is_added_up:
            yield "count or total them"


def _then(subject: str, work: Iterable[str]) -> Iterator[str]:
    if tasks := listed(work):
        yield f"Then, of the {subject}, {tasks}."


def _ordering(order: list[str], limit: int | None) -> Iterator[str]:
    if order:
        yield f"sort by {', '.join(order)}"
    if limit:
        yield f"keep the first {limit:,}"


def _direction(name: str, descending: bool) -> str:
    return f"{name} (descending)" if descending else name


_KEPT = {
    "ids": "its links to",
    "copies": "its copies of",
    "count": "its totals of",
    "subset": "its first few",
}
_VALUES = {
    "rows": "A row's value is the count. No row means none.",
    "range": "A row's value has the min and the max.",
    "present": "A row's value is [records, those with a value].",
    "sum": "A row's value is [records, those with a value, their sum].",
    "exact sum": "A row's value is [records, those with a value, ...]. sumOf(value) is the sum.",
}


def _tested(test: Test) -> str:
    if test.op == "any":
        return " or ".join(dict.fromkeys(map(_tested, test.nested)))
    return test.hop.other if test.hop else ".".join(test.path) or "id"


def _sorted(key: SortKey) -> str:
    name = f"the number of {plural(key.hop.other)}" if key.hop else ".".join(key.path) or "id"
    return _direction(name, key.descending)
