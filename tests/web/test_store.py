import threading

import pytest
from django.db import connection, transaction
from hypothesis import given
from hypothesis import strategies as st

from designer import edits
from designer.design.fields import Field
from designer.design.identifiers import with_ids
from designer.design.model import Entity
from designer.errors import DesignError, InputError
from designer.models import Project
from designer.web import store
from designer.web.store import deltas, reading
from tests.support.designs import designs
from tests.support.small_blog import small_blog


def setting(element, **changes):
    return lambda design: (edits.update(design, element, **changes), f"Changed {element}")


def part(project, element):
    return edits.locate(store.design_at(project), element).part


@given(designs(), designs(), st.randoms())
def test_a_delta_turns_any_design_into_any_other(old, new, random):
    old, new = with_ids(old), with_ids(new)
    mixed = random.sample(old.entities + new.entities, len(old.entities))
    for wanted in (new, old.model_copy(update={"entities": tuple(mixed)})):
        stored = deltas.pack(deltas.difference(old, wanted))
        assert deltas.patched(old, deltas.unpack(stored)) == wanted


def test_every_revision_is_rebuilt_without_the_cache(project, owner):
    last = reading.SNAPSHOT_EVERY + 5
    for number in range(2, last + 1):
        store.edit(project, owner, setting("Tag", count=number))
    assert project.revisions.filter(is_snapshot=True).count() == 2
    for number in (2, last - 6, last - 5, last - 4, last):
        reading.designs.clear()
        assert store.design_at(project, number) == edits.update(small_blog(), "Tag", count=number)


def test_another_process_shares_unchanged_elements_with_the_revision_before(project, owner):
    store.edit(project, owner, setting("Tag", count=1))
    reading.designs.clear()
    first, second = store.design_at(project, 1), store.design_at(project, 2)
    assert second.entities[0] is first.entities[0]


def test_a_rolled_back_edit_is_not_mistaken_for_the_next(project, owner):
    with transaction.atomic():
        store.edit(project, owner, setting("Tag", count=1))
        assert part(project, "Tag").count == 1
        transaction.set_rollback(True)
    store.edit(project, owner, setting("Tag", count=2))
    assert (project.head, part(project, "Tag").count) == (2, 2)


def test_an_invalid_or_empty_edit_leaves_no_revision(project, owner):
    with pytest.raises(DesignError):
        store.edit(project, owner, setting("posts", parent="Nobody"))
    assert store.edit(project, owner, setting("Tag", count=800)) is None
    assert project.revisions.count() == 1


def test_new_elements_get_ids(project, owner):
    entity = Entity(name="Like", fields=[Field(name="at", type="date")])
    store.edit(project, owner, lambda design: (edits.add(design, entity), "Added"))
    assert all(spot.part.id for spot in edits.spots(store.design_at(project)))


def test_undo_reverts_my_edit_and_not_a_colleagues(project, owner, colleague):
    store.edit(project, owner, setting("Tag", count=1))
    store.edit(project, colleague, setting("Tag", description="Theirs"))
    assert store.undo(project, owner).sentence == "Undid: Changed Tag"
    assert (part(project, "Tag").count, part(project, "Tag").description) == (800, "Theirs")
    with pytest.raises(InputError, match="nothing to undo"):
        store.undo(project, owner)


def test_undo_and_redo_walk_back_and_forth(project, owner):
    for count in (1, 2):
        store.edit(project, owner, setting("Tag", count=count))
    seen = []
    for step in (store.undo, store.undo, store.redo, store.redo, store.undo):
        step(project, owner)
        seen.append(part(project, "Tag").count)
    assert seen == [1, 800, 1, 2, 1]
    assert [step.kind for step in store.next_steps(project, owner)] == ["redo", "undo"]
    store.edit(project, owner, setting("Tag", count=3))
    assert store.next_steps(project, owner)[1] is None
    with pytest.raises(InputError, match="nothing to redo"):
        store.redo(project, owner)


def test_an_undo_that_would_overwrite_a_colleague_is_refused_and_passed_over(
    project, owner, colleague
):
    store.edit(project, owner, setting("User", count=7))
    store.edit(project, owner, setting("Tag", count=1))
    store.edit(project, colleague, setting("Tag", count=2))
    with pytest.raises(InputError, match="“Tag” has been changed since"):
        store.undo(project, owner)
    store.undo(project, owner)
    assert (part(project, "Tag").count, part(project, "User").count) == (2, 50_000)


def test_edits_from_several_connections_all_land(transactional_db, project, owner):
    def count_up():
        mine = Project.objects.get(pk=project.pk)
        for _ in range(10):
            store.edit(
                mine, owner, lambda now: setting("Tag", count=now.entities[3].count + 1)(now)
            )
        connection.close()

    threads = [threading.Thread(target=count_up) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    project.refresh_from_db()
    assert part(project, "Tag").count == 840


def test_an_edit_is_worked_out_before_the_lock_and_again_if_it_is_overtaken(owner, colleague):
    project = store.create(owner, small_blog())
    first, second, *_ = (entity.id for entity in store.design_at(project).entities)
    depth, depths = len(connection.atomic_blocks), []

    def slow(design):
        depths.append(len(connection.atomic_blocks) - depth)
        if len(depths) == 1:
            store.edit(Project.objects.get(), colleague, setting(second, description="Theirs"))
        return setting(first, description="Mine")(design)

    store.edit(project, owner, slow)
    assert depths == [0, 1]
    assert [part(project, one).description for one in (first, second)] == ["Mine", "Theirs"]
