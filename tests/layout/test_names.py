from concurrent.futures import ThreadPoolExecutor

from designer.design.graph import Graph
from designer.layout.names import Names
from tests.support.small_blog import small_blog


def test_a_thread_that_asks_while_another_is_naming_gets_the_same_names(monkeypatch):
    graph = Graph(small_blog())
    names, alone, seen = Names(graph, frozenset()), Names(graph, frozenset()), []

    def every_name(of):
        return [of.side(hop) for hop in graph.hops_from["Post"]], of.taken("Post")

    def interrupted(parts):
        monkeypatch.undo()
        with ThreadPoolExecutor(1) as other:
            seen.append(other.submit(every_name, names).result())
        return names.style(parts)

    monkeypatch.setattr(names, "style", interrupted)
    assert [every_name(names)] == seen == [every_name(alone)]
