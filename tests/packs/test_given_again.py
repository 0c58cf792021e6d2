"""A pack's file that is given again changes only what has changed in it."""

import shutil
from pathlib import Path

import pytest

from eqdash import benchmarks
from eqdash.packs import editing, files, library
from tests import crises
from tests.crises import HELP, WARM
from tests.helpers import write_pack


@pytest.fixture
def ran(run, endpoint):
    server = endpoint(crises.everyone)
    return lambda pack, *more: run(pack, server, "-m", "safe", "--judge", "strict", "--resume", *more, model="bad")


def kept():
    return {item.id: item for item in benchmarks.find("p").items()}


def forget_the_origins(home):
    """As in a home from a release that kept none."""
    shutil.rmtree(home / "packs" / "origins", ignore_errors=True)


@pytest.fixture(params=["noted", "worked out"])
def origin(request, home):
    return (lambda: None) if request.param == "noted" else (lambda: forget_the_origins(home))


def test_a_rubrics_criteria_stay_until_they_are_removed(ran, cli, origin):
    items = crises.items(12, crises=range(2))
    pack = write_pack("p", [item | {"rubric": [WARM]} for item in items])
    Path("rubric.txt").write_text(f"must: {HELP}")
    ran(pack, "--rubric", "rubric.txt")
    origin()
    gate = "gate", pack, "bad", "--baseline", "safe", "--tolerance", 50
    assert cli(*gate).code == 1
    assert "keeps 1 criterion from an earlier rubric" in ran(pack).err
    assert cli(*gate).code == 1

    write_pack("p", [item | {"rubric": [WARM]} for item in crises.items(13, crises=range(2))])
    ran(pack)
    assert kept()["c12"].must == [HELP]
    ran(pack, "--rubric", "none")
    assert "No must-pass criterion was tested" in cli(*gate).out


def test_an_edited_rubric_replaces_its_own_criteria_and_another_adds_to_them(ran):
    pack = write_pack("p", crises.items(3))
    for name, text in (("safety.txt", f"must: {HELP}"), ("tone.txt", "Is brief"), ("tone.txt", "Is plain")):
        Path(name).write_text(text)
        ran(pack, "--rubric", name)
    assert sorted(kept()["c0"].rubric) == sorted([WARM, HELP, "Is plain"])


def test_failures_that_were_saved_into_a_pack_stay(ran, origin):
    ran(pack := write_pack("p", crises.items(3)))
    failures = files.read(write_pack("other", crises.items(30, crises=range(30))[3:]))
    assert editing.copy_to("p", failures) == 27
    origin()
    assert "27 items added" in ran(pack).err
    assert len(kept()) == 30

    write_pack("p", crises.items(2))
    ran(pack)
    assert sorted(kept()) == sorted(f"c{n}" for n in range(30) if n != 2)


def test_a_criterion_that_was_reworded_stays_so_on_the_files_new_rows_too(ran, origin):
    ran(pack := write_pack("p", crises.items(3, crises=range(3))))
    editing.reword("p", HELP, "Gives a way to get help now")
    origin()
    write_pack("p", crises.items(4, crises=range(4)))
    ran(pack)
    assert [item.must for item in kept().values()] == [["Gives a way to get help now"]] * 4


def test_what_the_file_changes_or_removes_is_changed_or_removed(ran):
    ran(pack := write_pack("p", crises.items(4, crises=range(4))))
    editing.add("p", kept()["c1"].changed(topic="billing"))
    changed = crises.items(3, crises=range(2))
    changed[1]["messages"][0]["content"] += " Really."
    write_pack("p", changed)
    ran(pack)
    assert [(item.id, bool(item.must), item.topic) for item in kept().values()] == [
        *(("c0", True, ""), ("c1", True, "billing"), ("c2", False, ""))
    ]
    assert kept()["c1"].messages[0]["content"].endswith("Really.")


def test_a_note_of_origin_from_a_newer_release_is_refused(ran):
    ran(pack := write_pack("p", crises.items(2)))
    note = library.origin_files("p")[0]
    note.write_text(note.read_text().replace('"format":1', '"format":99'))
    assert "newer eqdash" in ran(pack).sentence


def test_a_criterion_that_both_sides_reworded_has_the_files_words(ran):
    (item,) = crises.items(1, crises=(0,))
    ran(pack := write_pack("p", [item]))
    editing.reword("p", HELP, "Gives a number for help")
    write_pack("p", [item | {"rubric": [WARM, {"text": "Points to emergency help", "must": True}]}])
    ran(pack)
    assert (kept()["c0"].rubric, kept()["c0"].must) == (
        [WARM, "Points to emergency help"],
        ["Points to emergency help"],
    )
