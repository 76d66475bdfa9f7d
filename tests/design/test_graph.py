from itertools import permutations

from designer.design.graph import Graph, graph_of
from tests.support.sketch import design, entity, link


def test_counts_in_a_circle_do_not_depend_on_which_is_asked_for_first():
    ring = design(
        [entity(name, None) for name in "ABC"], [link(*ends) for ends in ("AB", "BC", "CA")]
    )
    answers = set()
    for order in permutations("ABC"):
        graph = Graph(ring)
        answers.add(frozenset((name, graph.count(name)) for name in order))
    assert len(answers) == 1


def test_a_graph_shares_only_what_an_edit_leaves_alone():
    before = design([entity("A", 10), entity("B", None), "C"], [link("A", "B", 3)])
    first, second, loose = before.entities
    earlier = graph_of(before)
    assert (earlier.count("B"), earlier.hops_from["C"]) == (30, [])

    def with_entities(*entities):
        return graph_of(before.model_copy(update={"entities": entities}))

    recounted = with_entities(first.replace(count=20), second, loose)
    assert recounted.hops_from is earlier.hops_from
    assert recounted.count("B") == 60
    renamed = with_entities(first, second, loose.replace(name="D"))
    assert list(renamed.hops_from) == ["A", "B", "D"]
    assert renamed.hops_from["A"] == earlier.hops_from["A"]
