import json
import shutil

import pytest

from eqdash.core.errors import UserError
from eqdash.logs import writer
from eqdash.runner.generation.journal import Journal
from eqdash.runner.probe.rounds import replayed
from eqdash.store.database import Store
from tests.helpers import TESTS, choices, right, run_files, write_pack

SAMPLE = TESTS / "samples/format-1"


def test_a_home_in_format_1_opens_whole(home, table):
    shutil.copytree(SAMPLE, home)
    scores = {name: table("leaderboard", name)[0] for name in ("choices", "dialogues", "conversations")}
    assert [row["score"] for row in scores.values()] == [75, 100, 65]
    assert scores["choices"]["run"] == "renamed"
    assert table("items", "conversations", "-m", "scripted")[0]["reply"] == "So sorry."
    assert len(Journal("generated").delivered) == 3
    assert replayed((SAMPLE / "probe.json").read_bytes())[0].turns[0].score == 1


@pytest.mark.parametrize(
    ("file", "old", "command"),
    [
        ("runs/choices*", '"format":1', ["leaderboard", "choices"]),
        ("packs/choices*", '"eqdash_pack": 1', ["leaderboard", "choices"]),
        ("endpoints.toml", "format = 1", ["run", "choices", "-m", "ours:m"]),
        (
            "generations/*",
            '"format":1',
            ["generate", "generated", "-m", "local:m", "--dimension", "x", "--domain", "y"],
        ),
    ],
)
def test_a_newer_format_is_refused_clearly(home, cli, file, old, command):
    shutil.copytree(SAMPLE, home)
    (path,) = home.glob(file)
    path.write_text(path.read_text().replace(old, old.replace("1", "99")))
    said = cli(*command).err
    assert path.name in said
    assert "upgrade" in said


def test_a_newer_probe_history_is_refused_clearly():
    with pytest.raises(UserError, match="newer eqdash"):
        replayed(b'{"eqdash_probe": 3, "rounds": []}')


DAMAGE = {
    "empty": lambda lines: [],
    "binary": lambda lines: [b"\xff\x00\xfe"],
    "no header": lambda lines: lines[1:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_run_file_with_no_header_is_named_and_skipped(run, endpoint, cli, home, damage):
    run(write_pack("p", choices(4)), endpoint(), "-m", "sound", model="broken")
    path = run_files(home)[0]
    path.write_bytes(b"".join(line + b"\n" for line in DAMAGE[damage](path.read_bytes().splitlines())))
    ran = cli("leaderboard", "p", "--format", "json")
    assert [row["model"] for row in ran.rows] == ["sound"]
    assert path.name in ran.err


def test_a_copied_run_file_shares_the_run_and_counts_once(run, endpoint, table, home, tmp_path, monkeypatch):
    run(write_pack("p", choices(4)), endpoint())
    (other := tmp_path / "colleague/runs").mkdir(parents=True)
    for name in ("one.jsonl", "two.jsonl"):
        shutil.copy(run_files(home)[0], other / name)
    monkeypatch.setenv("EQDASH_HOME", str(other.parent))
    assert [row["score"] for row in table("leaderboard", "p")] == [100]
    assert len(table("items", "p", "-m", "m")) == 4


def test_the_store_loads_only_what_is_new_or_has_grown(run, endpoint, home):
    pack, server = write_pack("p", choices(6)), endpoint()
    run(pack, server, model="done")
    run(pack, server, "--limit", 2, model="growing")
    store = Store()
    before = store.results("p")
    store.refresh()
    assert store.results("p") is before
    run(pack, server, model="growing")
    store.refresh()
    after = store.results("p").runs
    assert after["answered"].tolist() == [6, 6]
    assert (after["key"] == before.runs["key"]).tolist() == [True, False]
    writer.delete(run_files(home)[0])
    store.refresh()
    assert store.results("p").runs["model"].tolist() == ["growing"]


def test_editing_a_pack_pays_only_for_changed_questions_and_keeps_old_runs_readable(run, endpoint, table):
    items, server = [{k: v for k, v in item.items() if k != "id"} for item in choices(5)], endpoint()
    run(write_pack("p", items), server, "-m", "old")
    items[0]["question"] = "What helps customer 99?"
    items[1]["answer"] = "A"
    server.asked.clear()
    run(write_pack("p", items[::-1]), server)
    assert [asked.prompt[:23] for asked in server.asked] == ["What helps customer 99?"]
    new, old = table("leaderboard", "p")
    assert (new["score"], old["score"], old["position"]) == (80, 80, None)
    assert "earlier version of the pack" in old["note"]
    assert len(table("items", "p", "-m", "old")) == 5


def test_names_stay_text_in_paths_and_sql(run, endpoint, table, home):
    name = "../../x'; DROP TABLE runs; --\\$1"
    run(write_pack("it's $ours", choices(2)), endpoint(lambda asked: right(asked) + "\n\0\ud800\u2028"), model=name)
    assert len(run_files(home)) == 1
    assert table("leaderboard", "it's $ours")[0]["model"] == name
    assert json.dumps(table("items", "it's $ours", "-m", name)[0]["reply"]) == '"A\\n\\u0000?\\u2028"'
