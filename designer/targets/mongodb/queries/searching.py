"""The requests of a search by words, by distance or by similarity."""

import re
from collections.abc import Sequence

from designer.design.operations import SEARCHES
from designer.exports.literals import string
from designer.layout.model import Place
from designer.layout.search_steps import candidates
from designer.layout.searches import only_type
from designer.queries.signatures import Signature, Test
from designer.queries.source import call, mapping
from designer.targets.mongodb.queries.filters import Clause, by_id, searched_path
from designer.targets.mongodb.queries.finding import Searches, top_filter
from designer.targets.mongodb.queries.rows import Rows, projection
from designer.targets.mongodb.queries.source import array, collection, dotted, operator
from designer.targets.mongodb.searches import filter_keys, vector_index_name

_BEST_FIRST = mapping({"_score": operator("$meta", '"textScore"')})


def ranked(searches: Searches, signature: Signature, clauses: Sequence[Clause]) -> Rows | None:
    """The best matches first; None if the read has no search, or an order of its own."""
    test = next((test for test in signature.tests if test.op in SEARCHES), None)
    answer = signature.answer
    if test is None or answer is None or answer.sort:
        return None
    place = searches.layout.home(answer.entity)
    if test.op == "near":
        return searches.select(place, clauses, (), answer.limit, role="found")
    if test.op == "similar":
        clauses = _as_filter(searches, place, signature, clauses)
    rows, passing = searches.rows(place, role="found"), top_filter(place, clauses)

    def request() -> str:
        source, kept = collection(place), list(filter(None, [projection(rows.needs)]))
        if test.op == "text":
            found = call(f"{source}.find", passing, *kept, sort=_BEST_FIRST, limit=answer.limit)
        else:
            first = _vector_search(place, test, passing, answer.limit or 1)
            stages = [first, *(operator("$project", one) for one in kept)]
            found = call(f"{source}.aggregate", array(stages))
        return call("list", found)

    searches.body.let(rows.base, request)
    return rows


def _as_filter(
    searches: Searches, place: Place, signature: Signature, clauses: Sequence[Clause]
) -> Sequence[Clause]:
    """The same conditions, as a vector search can test them."""
    documents, where = searches.layout.documents, signature.operation.where
    if filter_keys(documents, place.node.entity, where) is None:
        clauses = [by_id(place.node, searches.select(place, clauses, role="passing").ids())]
    # What a vector search makes of an empty list is not documented.
    for clause in clauses:
        if listed := re.fullmatch(r'\{"\$in": (.*)\}|_among\((\w+)\)', clause.test):
            searches.body.leave_if(f"len({listed[1] or listed[2]}) == 0", "return []")
    return clauses


def _vector_search(place: Place, test: Test, passing: str, limit: int) -> str:
    """The conditions go inside the stage. After it, they would test only the few that it found."""
    path, kind = searched_path(place.node, test), only_type(place.collection, place.root)
    index = next(
        index
        for index in place.collection.indexes
        if index.kind == "vector" and index.searched[0].path == path and index.only_type == kind
    )
    assert index.search is not None
    stage = {
        "index": string(vector_index_name(index)),
        "path": string(dotted(path)),
        "queryVector": call("_vector", test.parameters[0], str(index.search.dimensions)),
        "numCandidates": str(candidates(limit)),
        "limit": str(limit),
    }
    return operator(
        "$vectorSearch", mapping(stage | ({} if passing == "{}" else {"filter": passing}))
    )
