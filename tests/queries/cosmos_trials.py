"""Cuts a Cosmos DB function short at a request, or lets two take turns, one request at a time."""

from contextlib import ExitStack, contextmanager
from copy import deepcopy
from threading import Semaphore, Thread

from azure.cosmos.exceptions import CosmosResourceExistsError

from designer.records import arrange
from designer.targets.cosmos.queries.assembly import function_name
from tests.queries.cosmos import CallersWire, bare, everything, fill, load
from tests.queries.layouts import check_stored, rebased
from tests.queries.reference import Invalid, Missing, Refused
from tests.support.cosmos import connect, fresh_database

REFUSALS = (ValueError, LookupError, NotImplementedError, CosmosResourceExistsError)


def in_order(start, *calls):
    """The reference afterwards, and for each call whether it was refused."""
    reference, refused = start, []
    for call in calls:
        try:
            (trial := reference.copy()).run(call)
        except (Refused, Missing, Invalid):
            refused.append(True)
        else:
            reference, refused = trial, [*refused, False]
    return reference, refused


class Cut(BaseException):
    """Stands for the end of the process, so nothing may catch it."""


class Caller:
    """A client whose requests for items pass `before(request)` and `after()`."""

    def __init__(self, url, database, stack):
        self.before = self.after = None

        def sending(request):
            if self.before and "/docs" in request.http_request.url:
                self.before(request.http_request)

        def answered(response):
            if self.after and "/docs" in response.http_request.url:
                self.after()

        client = connect(url, raw_request_hook=sending, raw_response_hook=answered)
        self.db = stack.enter_context(client).get_database_client(database.id)


class Bench:
    """A layout's containers, which can be put back to the reference's data."""

    def __init__(self, url, database, layout, stack):
        self.db, self.layout = database, layout
        self.queries, self.wire = load(layout), CallersWire(layout.graph, layout.target)
        self.callers = [Caller(url, database, stack) for _ in range(2)]
        self.pauses = []
        self.queries._attempts.__globals__["sleep"] = self.pauses.append
        fill(database, layout)

    def reset(self, reference):
        wanted = arrange(self.layout, rebased(reference.data, self.layout))
        for name, items in everything(self.db, self.layout).items():
            container, missing = self.db.get_container_client(name), list(wanted[name])
            for item in items:
                if (body := self.queries._body(item)) in missing:
                    missing.remove(body)
                else:
                    container.delete_item(item["id"], self.queries._partition_key(name, item))
            for item in missing:
                container.create_item(item)

    def action(self, call):
        """A function of the database that gives the call's answer, or else its refusal."""
        function, arguments = getattr(self.queries, function_name(call.signature)), call.arguments

        def act(db):
            try:
                return function(db, *deepcopy(self.wire(arguments)))
            except REFUSALS as refusal:
                return refusal

        return act

    def repair(self, db=None):
        mend = getattr(self.queries, "repair", lambda *_, **__: {"mended": 0, "left": []})
        return mend(db or self.db, wait=0)

    def holds(self, *references):
        """Those of the references whose data is what is stored."""
        stored, found = bare(everything(self.db, self.layout)), []
        for reference in references:
            try:
                check_stored(stored, self.layout, reference)
            except (AssertionError, StopIteration, KeyError):
                continue
            found.append(reference)
        return found

    def watch(self, act):
        """Its answer, and the requests that it made."""
        caller, made = self.callers[0], []
        caller.before = made.append
        answer = act(caller.db)
        caller.before = None
        return answer, made

    def requests_of(self, act):
        return len(self.watch(act)[1])

    def cut(self, act, moment):
        """Ends it before its request `moment // 2` is sent or, if odd, before that is answered.

        False if it has fewer requests.
        """
        caller, moments = self.callers[0], iter(range(moment))

        def tick(*_):
            if next(moments, None) is None:
                raise Cut

        caller.before = caller.after = tick
        try:
            act(caller.db)
        except Cut:
            return True
        finally:
            caller.before = caller.after = None
        return False

    def interleave(self, acts, turns):
        """Gives their answers. `turns` says whose request is next, until one of them has ended."""
        waiting, gates = Semaphore(0), [Semaphore(0), Semaphore(0)]
        answers = {}

        def run(number):
            def wait(_):
                waiting.release()
                gates[number].acquire()

            self.callers[number].before = wait
            try:
                answers[number] = acts[number](self.callers[number].db)
            except BaseException as error:
                answers[number] = error
            self.callers[number].before = None
            waiting.release()

        for number in (0, 1):
            Thread(target=run, args=(number,), daemon=True).start()
            waiting.acquire()
        turns = iter(turns)
        while len(answers) < 2:
            number = next(turns, 0)
            gates[1 - number if number in answers else number].release()
            waiting.acquire()
        for answer in answers.values():
            if isinstance(answer, BaseException) and not isinstance(answer, REFUSALS):
                raise answer
        return [answers[0], answers[1]]


@contextmanager
def bench(url, client, layout):
    with fresh_database(client) as database, ExitStack() as stack:
        yield Bench(url, database, layout, stack)
