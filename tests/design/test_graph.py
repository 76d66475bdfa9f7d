from itertools import permutations

import pytest

from designer.design.figures import ASSUMED_MANY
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


@pytest.mark.parametrize("order", [1, -1])
def test_an_unstated_average_follows_from_counts_that_are_themselves_implied(order):
    links = [link("Order", "Line", 3), link("Product", "Line", None, 1000, name="sales")]
    entities = [entity("Order", 50_000), entity("Product", 1000), entity("Line", None)]
    graph = Graph(design(entities, links[::order]))
    assert graph.count("Line") == 150_000
    assert graph.average(graph.hop("sales", "children")) == 150


def test_but_not_from_guessed_counts():
    links = [link("Shop", "Line", None), link("Order", "Line", None, name="lines")]
    graph = Graph(design([entity("Shop", 10), entity("Order", 500), entity("Line", None)], links))
    assert graph.average(graph.hop("lines", "children")) == ASSUMED_MANY


def test_the_two_sides_of_a_many_to_many_agree_on_the_number_of_pairs():
    cast = link("Film", "Actor", None, kind="many-to-many")
    graph = Graph(design([entity("Film", 1000), entity("Actor", 200)], [cast]))
    down, up = (graph.average(graph.hop("actor", way)) for way in ("children", "parents"))
    assert 1000 * down == 200 * up
