"""Plans each operation's requests once. Prices, views and wording are all read off the plan."""

from designer.caching import Recent
from designer.design.graph import Graph
from designer.design.operations import Operation
from designer.design.searches import search_in
from designer.layout.documents import Documents
from designer.layout.upserts import CREATING
from designer.queries.signatures import Signature, signature_of
from designer.queries.terms import Terms
from designer.targets.couchdb.planning.finding import Finder
from designer.targets.couchdb.planning.reads import Reader
from designer.targets.couchdb.planning.writes import Writer
from designer.targets.couchdb.plans import Plan


class _Signatures(dict[str, Signature]):
    """The search plans one operation under many layouts, and its signature is the same in all."""

    def __init__(self, graph: Graph) -> None:
        self.terms = Terms(graph)

    def of(self, operation: Operation) -> Signature:
        known = self.get(operation.name)
        if known is None or known.operation is not operation:
            known = self[operation.name] = signature_of(self.terms, operation)
        return known


_signatures: Recent[_Signatures] = Recent(4)


def plan_of(documents: Documents, operation: Operation) -> Plan:
    """A search by words, distance or similarity has no requests, and a finding says why."""
    graph = documents.graph
    if (known := _signatures.get(id(graph))) is None:
        known = _signatures.keep(id(graph), _Signatures(graph))
    plan = Plan(signature := known.of(operation))
    if search_in(operation.where):
        return plan
    finder = Finder(documents, signature.parameters)
    if not operation.writes:
        plan.answer = Reader(plan, finder).read()
    elif signature.halves is None:
        Writer(plan, finder, known.terms).write(signature)
    else:
        Writer(plan, finder, known.terms).write(signature.halves.update)
        Writer(plan, finder, known.terms, CREATING).write(signature.halves.insert)
    return plan
