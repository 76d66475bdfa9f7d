"""Positions and notes in the design and its history."""

import pytest

from designer import edits
from designer.design.diagram import Diagram, Note
from designer.design.file import design_from_data, read_design, write_design
from designer.design.identifiers import with_ids
from designer.diff import compare
from designer.errors import DesignError
from designer.measure.report import fingerprint
from designer.web import store
from designer.web.advice.cache import advice_for
from designer.web.store import deltas, reading
from tests.support.small_blog import small_blog


def moved(design, **positions):
    return design.model_copy(update={"diagram": design.diagram.moved({"documents": positions})})


def test_a_file_may_name_its_cards_and_their_positions_survive_a_rename():
    design = with_ids(
        design_from_data(
            {
                "format": 2,
                "name": "Notes",
                "entities": [{"name": "Post"}],
                "diagram": {
                    "positions": {"entities": {"Post": [10, -20]}},
                    "notes": [{"id": "n", "text": "Ask legal", "near": "Post"}],
                },
            }
        )
    )
    post = design.entities[0].id
    design = read_design(write_design(edits.update(design, post, name="Article")).encode())
    assert design.diagram.positions == {"entities": {post: (10, -20)}}
    assert design.diagram.notes[0].near == post


@pytest.mark.parametrize("position", [[1], [1, 2, 3], ["1", 2], [1e300, 0], [10**9, 0], None])
def test_a_bad_position_is_refused_with_its_place(position):
    data = {"format": 2, "name": "D", "diagram": {"positions": {"entities": {"Post": position}}}}
    with pytest.raises(DesignError, match="Diagram, positions, entities"):
        design_from_data(data)


def test_a_move_is_no_change_to_the_schema():
    design = small_blog()
    later = moved(design, Post=(5, 5))
    assert later != design
    assert later.same_schema(design)
    assert not edits.update(later, "Post", count=7).same_schema(design)
    assert fingerprint(later) == fingerprint(design)
    assert advice_for(later).layout is advice_for(design).layout
    assert advice_for(design).design.diagram == Diagram()
    assert advice_for(later).design.diagram == later.diagram


def test_neither_a_move_nor_a_note_shows_in_a_diff():
    design = small_blog()
    noted = design.replace(diagram=Diagram(notes=(Note(id="n", text="Ask legal"),)))
    assert not compare(design, moved(noted, Post=(5, 5))).edits


def test_history_keeps_only_what_moved():
    notes = tuple(Note(id=f"n{n}", text=f"Note {n}") for n in range(50))
    design = small_blog().model_copy(update={"diagram": Diagram(notes=notes)})
    design = moved(design, **{f"card{n}": (n * 37, n * 91) for n in range(300)})
    later = moved(design, card7=(1, 2), card8=None)
    content = deltas.pack(deltas.difference(design, later))
    assert len(content) < 100
    assert deltas.patched(design, deltas.unpack(content)) == later
    assert deltas.patched(deltas.BLANK, deltas.difference(deltas.BLANK, later)) == later


@pytest.mark.django_db
def test_undoing_a_move_leaves_a_colleagues_later_move_alone(django_user_model):
    ann, ben = (django_user_model.objects.create(username=name) for name in ("ann", "ben"))
    project = store.create(ann, small_blog())
    store.edit(project, ann, lambda d: (moved(d, Post=(1, 1), Tag=(2, 2)), "Moved"))
    store.edit(project, ben, lambda d: (moved(d, Tag=(9, 9), User=(3, 3)), "Moved"))
    store.undo(project, ann)
    reading.designs.clear()
    assert store.design_at(project).diagram.positions == {
        "documents": {"Tag": (9, 9), "User": (3, 3)}
    }
    store.redo(project, ann)
    assert store.design_at(project).diagram.positions == {
        "documents": {"Post": (1, 1), "Tag": (9, 9), "User": (3, 3)}
    }
