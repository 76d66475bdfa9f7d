from designer.advice import advise
from designer.design.fields import Field
from designer.design.model import Design, Entity, Relationship
from designer.diagram import documents_view
from designer.diagram.spotlight import spotlit


def focused(neighbours):
    fields = [Field(name=f"field{n}", type="int") for n in range(10)]
    names = [f"Thing{n}" for n in range(neighbours)]
    entities = [Entity(name=name, fields=fields, standalone=True) for name in ("Hub", *names)]
    links = [Relationship(name=name, parent="Hub", child=name) for name in names]
    design = Design(name="Star", entities=entities, relationships=links)
    return documents_view(advise(design).layout).narrowed(focus="Hub")


def test_crowded_neighbours_keep_only_the_rows_that_arrows_meet():
    scene = focused(9)
    lit = spotlit(scene, "Hub")
    assert lit.arrows == scene.arrows
    assert lit.cards[0] == scene.cards[0]
    assert [[row.name for row in card.rows] for card in lit.cards[1:]] == [["hubId"]] * 9


def test_a_small_focus_view_stays_whole():
    assert spotlit(focused(2), "Hub") == focused(2)
