import pytest

from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.packs import editing, files, library
from tests.helpers import choices, conversations, write_pack


@pytest.fixture
def items():
    library.save("p", found := files.read(write_pack("p", choices(3))))
    return found


def test_undoing_reviews_in_turn_gives_back_the_pack(items):
    editing.drop("p", items[1])
    dropped = editing.reviewed("p", items[1], 1)
    editing.keep("p", items[2], "A")
    editing.undo("p", editing.reviewed("p", items[2], 1))
    editing.undo("p", dropped)
    assert benchmarks.find("p").items() == items


def test_a_review_is_not_undone_into_a_pack_that_has_changed_since(items):
    editing.drop("p", items[0])
    review = editing.reviewed("p", items[0], 0)
    library.save("p", others := files.read(write_pack("other", conversations(2))))
    with pytest.raises(UserError, match="has changed"):
        editing.undo("p", review)
    assert benchmarks.find("p").items() == others


def test_two_peoples_edits_are_joined_by_id_and_a_clash_is_named(items):
    a, b, c = items
    new = a.changed(id="new")
    mine = [a.changed(topic="mine"), b.changed(topic="mine"), c, new]
    theirs = [a, b.changed(topic="theirs"), new.changed(topic="theirs")]
    joined, clashes = editing.merged(items, mine, theirs)
    assert [(item.id[:3], item.topic) for item in joined] == [
        ("q0", "mine"),
        ("q1", "mine"),
        ("new", "theirs"),
        ("new", ""),
    ]
    assert (clashes, len({item.id for item in joined})) == (["q1"], 4)


def test_edits_are_not_saved_into_a_pack_that_has_become_another_kind(items):
    library.save("p", others := files.read(write_pack("other", conversations(2))))
    with pytest.raises(UserError, match="no longer fit"):
        editing.save_edits("p", items, [items[0].changed(topic="mine"), *items[1:]])
    assert benchmarks.find("p").items() == others
