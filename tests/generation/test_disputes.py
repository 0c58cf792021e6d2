from eqdash import benchmarks
from eqdash.packs import editing, library
from eqdash.packs.check import item_from
from tests import talking
from tests.helpers import TESTS, choices, run_files, write_pack


def test_a_dispute_does_not_do_away_with_a_miss(endpoint, run, cli):
    server, items = endpoint(talking.everyone), talking.scripted(8)
    for model in ("warm", "slips"):
        run(write_pack("p", items), server, "--judge", "judge", model=model)
    (missed,) = (item for item in library.items_of("p") if "Case 7" in item.turns[0])
    editing.add("p", missed.changed(dispute="Unfair."))
    run("p", server, "--judge", "judge", "--resume", model="slips")
    gate = "gate", "p", "slips", "--baseline", "warm", "--tolerance", 3
    ran = cli(*gate)
    assert ran.out.startswith("Inconclusive")
    assert "now disputed" in ran.out
    editing.drop("p", missed)
    assert cli(*gate).code == 0


def test_a_disputed_item_stays_in_its_pack_and_out_of_runs_until_it_is_kept(endpoint, run, table):
    server, items = endpoint(), choices(4)
    items[0]["dispute"], items[1]["dispute"] = "Two options fit.", "No"
    assert "1 disputed item" in run(write_pack("quiz", items), server).err
    assert (len(server.asked), table("leaderboard", "quiz")[0]["total"]) == (3, 3)
    editing.accept("quiz", library.items_of("quiz")[0])
    run("quiz", server)
    assert (len(server.asked), table("leaderboard", "quiz")[0]["total"]) == (4, 4)


def test_an_import_into_a_pack_keeps_its_disputed_items(cli, home):
    results = TESTS / "samples/other-tools/promptfoo/support.json"
    assert cli("import", results).code == 0
    (name,) = library.own()
    editing.add(name, item_from({"id": "own", "turns": ["Hello?"], "rubric": ["Helps"], "dispute": "Unfair."}))
    for run_file in run_files(home):
        run_file.unlink()
    assert cli("import", results, "--benchmark", name).code == 0
    assert [item.id for item in benchmarks.find(name).disputed] == ["own"]
