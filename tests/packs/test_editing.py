import pytest

from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.packs import drafts, editing, files, library, saving, sheets
from tests.helpers import choices, conversations, write_pack


@pytest.fixture
def items():
    library.save("p", found := files.read(write_pack("p", choices(3))))
    return found


def test_undoing_reviews_in_turn_gives_back_the_pack(items):
    editing.drop("p", items[1])
    dropped = editing.reviewed("p", items)
    editing.accept("p", items[2], "A")
    editing.undo("p", editing.reviewed("p", [items[0], items[2]]))
    editing.undo("p", dropped)
    assert benchmarks.find("p").items() == items


def test_a_review_is_not_undone_into_a_pack_that_has_changed_since(items):
    editing.drop("p", items[0])
    review = editing.reviewed("p", items)
    library.save("p", others := files.read(write_pack("other", conversations(2))))
    with pytest.raises(UserError, match="has changed"):
        editing.undo("p", review)
    assert benchmarks.find("p").items() == others


def edited(items, **cells_by_id):
    draft = drafts.of_pack("p", items)
    rows = [row | cells_by_id.pop(row["id"], {}) for row in draft.rows]
    draft.take([*rows, *({"id": name} | cells for name, cells in cells_by_id.items())])
    return draft


@pytest.fixture
def talks():
    library.save("p", kept := files.read(write_pack("p", conversations(2))))
    return kept


def test_edits_to_different_cells_of_one_item_both_stand_as_do_a_rewording_and_a_review(talks):
    mine, theirs = edited(talks, c0={"must 2": "yes"}), edited(talks, c0={"dimension": "loss"})
    assert saving.save("p", theirs, talks) is None
    editing.reword("p", "Offers a fix", "Offers a refund")
    editing.accept("p", talks[0])
    assert saving.save("p", mine, talks) is None
    item = library.items_of("p")[0]
    assert (item.dimension, item.must, item.reviewed) == ("loss", ["Offers a refund"], True)
    assert drafts.kept() == []


@pytest.mark.parametrize("side", ["mine", "theirs"])
def test_a_true_clash_asks_first_and_the_other_edits_stand_either_way(talks, side):
    mine = edited(talks, c0={"dimension": "mine"}, c1={"dimension": "alone"})
    saving.save("p", edited(talks, c0={"dimension": "theirs"}), talks)
    assert saving.save("p", mine, talks).clashes == [("c0", "dimension", "mine", "theirs")]
    assert [item.dimension for item in library.items_of("p")] == ["theirs", ""]
    saving.save("p", mine, talks, side)
    assert [item.dimension for item in library.items_of("p")] == [side, "alone"]


def test_a_flag_never_lands_on_a_criterion_that_has_moved_into_its_column(talks):
    mine = edited(talks, c0={"must 1": "yes"})
    editing.remove_criterion("p", "Names the loss")
    assert [clash.column for clash in saving.save("p", mine, talks).clashes] == ["the criteria, turns or options"]


def test_nor_does_it_when_the_second_to_save_has_swapped_two_criteria(talks):
    mine = edited(talks, c0={"criterion 1": "Offers a fix", "criterion 2": "Names the loss"})
    saving.save("p", edited(talks, c0={"must 2": "yes"}), talks)
    assert len(saving.save("p", mine, talks).clashes) == 1


def test_editing_an_item_that_was_dropped_asks_and_two_new_rows_of_one_id_both_stay(talks):
    row = {"conversation": "Hello", "criterion 1": "Greets"}
    mine = edited(talks, c0={"dimension": "mine"}, new=row)
    saving.save("p", edited(talks, new=row | {"conversation": "Hi"}), talks)
    editing.drop("p", talks[0])
    assert [clash.theirs for clash in saving.save("p", mine, talks).clashes] == ["the item is removed"]
    saving.save("p", mine, talks, "mine")
    assert sorted(item.id[:3] for item in library.items_of("p")) == ["c0", "c1", "new", "new"]


@pytest.mark.parametrize(
    ("cells", "words"),
    [({"profile": "A baker"}, "“profile” is left out"), ({"weight 3": "high"}, "“weight 3” is left out")],
)
def test_a_cell_that_would_be_lost_is_named_before_anything_is_saved(talks, cells, words):
    assert words in saving.save("p", edited(talks, c1=cells), talks).cautions[0]
    with pytest.raises(UserError, match="row 2, column weight 1: the weight “high” is not a number"):
        saving.save("p", edited(talks, c1={"weight 1": "high"}), talks)
    assert library.items_of("p") == talks


def test_edits_are_not_saved_into_a_pack_that_has_become_another_kind(items):
    mine = edited(items, q0={"dimension": "mine"})
    library.save("p", others := files.read(write_pack("other", conversations(2))))
    with pytest.raises(UserError, match="no longer fit"):
        saving.save("p", mine, items)
    assert benchmarks.find("p").items() == others
    assert [draft.rows[0]["dimension"] for draft in drafts.kept()] == ["mine"]


def test_added_columns_stand_beside_their_kind():
    header = sheets.with_columns(["id", "conversation", "criterion 1", "must 1", "tags"], ["turn #"])
    header = sheets.with_columns(sheets.with_columns(header, ["turn #"]), ["criterion #", "must #"])
    assert header == [
        "id",
        "conversation",
        "turn 1",
        "turn 2",
        "criterion 1",
        "must 1",
        "criterion 2",
        "must 2",
        "tags",
    ]
    assert sheets.with_columns(["question", "A", "B", "answer"], ["@"]) == ["question", "A", "B", "C", "answer"]
