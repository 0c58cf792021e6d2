"""The Parquet cache gives what reading the logs gives, whatever happens to it or to them."""

import random
import threading

import pytest
from pyarrow import parquet

import eqdash
from eqdash import benchmarks
from eqdash.analysis import items, leaderboard
from eqdash.logs.runlog import RunLog
from eqdash.packs import editing
from eqdash.store import cache, score_rows
from eqdash.store.database import Store
from eqdash.workflows import managing
from tests.helpers import choices, conversations, right, write_pack, wrong


@pytest.fixture
def scored(monkeypatch):
    """The models whose logs have been scored since this was last asked."""
    models = []
    rows_of = score_rows.rows_of

    def noting_the_model(key, held, benchmark):
        models.append(held.log.header.model)
        return rows_of(key, held, benchmark)

    def since_last_asked():
        names = sorted(set(models))
        models.clear()
        return names

    monkeypatch.setattr(score_rows, "rows_of", noting_the_model)
    return since_last_asked


def figures(name="p"):
    results = Store().results(name)
    board = leaderboard.board(results).drop(columns="key").to_json(default_handler=str)
    return board, [items.table(results, each).to_json(default_handler=str) for each in leaderboard.summaries(results)]


@pytest.fixture
def server(run, endpoint):
    started = endpoint(lambda asked: wrong(asked) if asked.model == "poor" else right(asked))
    run(write_pack("p", choices(6)), started, "-m", "poor", "--limit", 4)
    return started


def test_a_second_process_scores_only_what_has_changed(run, server, scored, monkeypatch):
    before = figures()
    assert (scored(), figures(), scored()) == (["m", "poor"], before, [])
    run("p", server)
    grown = figures()
    assert scored() == ["m"]
    assert grown != before
    assert figures() == grown
    assert scored() == []
    editing.accept("p", benchmarks.find("p").items()[0], "B")
    assert figures() != grown
    assert scored() == ["m", "poor"]
    monkeypatch.setattr(cache, "_scoring_version", lambda: "another")
    assert (figures() and scored()) == ["m", "poor"]


def test_a_new_judgment_is_a_change(run, cli, endpoint, table):
    server = endpoint(lambda asked: f"Criterion 1: {len(asked.model)}\nCriterion 2: {len(asked.model)}")
    run(write_pack("p", conversations(3)), server, "--judge", "one")
    assert (table("leaderboard", "p")[0]["score"], figures()) == (30, figures())
    cli("judge", "p", "--judge", "second", "--base-url", server.url)
    assert [table("leaderboard", "p", *more)[0]["score"] for more in ([], ["--judge", "one"], [])] == [60, 30, 60]


@pytest.mark.parametrize("seed", range(8))
def test_a_damaged_cache_is_rebuilt_without_a_word(server, cli, home, scored, seed):
    rng, before = random.Random(seed), cli("leaderboard", "p")
    path = sorted((path for path in home.glob("cache/*/*") if path.is_file()), key=lambda path: path.name[-12:])[seed]
    data = bytearray(path.read_bytes())
    data[rng.randrange(len(data))] ^= 1
    path.write_bytes(data if seed % 2 else data[: len(data) // 2])
    scored()
    assert (cli("leaderboard", "p"), scored(), cli("leaderboard", "p"), scored()) == (before, ["m", "poor"], before, [])


def test_a_cache_that_cannot_be_written_stops_nothing(server, cli, home):
    (home / "cache").write_text("a file is in the way")
    assert len(cli("leaderboard", "p", "--format", "json").rows) == 2


def test_loading_one_benchmark_holds_up_nobody_who_looks_at_another(server, monkeypatch):
    store, reading, go_on, read = Store(), threading.Event(), threading.Event(), RunLog.read

    def slowly(path, **options):
        if path.name.startswith("p-"):
            reading.set()
            go_on.wait(120)
        return read(path, **options)

    monkeypatch.setattr(RunLog, "read", slowly)
    loading = threading.Thread(target=store.results, args=("p",))
    loading.start()
    reading.wait(120)
    store.refresh()
    assert (len(store.results("starter-awareness").runs), loading.is_alive()) == (3, True)
    go_on.set()
    loading.join()


def cached_words(home):
    """Every value in every Parquet file of the cache, and its indexes."""
    files = [path for path in home.glob("cache/**/*") if path.is_file()]
    return "".join(
        str(parquet.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text() for path in files
    )


@pytest.fixture
def two_talkers(run, endpoint):
    server = endpoint(
        lambda asked: "Criterion 1: 7\nCriterion 2: 7" if asked.model == "judge" else f"{asked.model}'s words"
    )
    run(write_pack("p", conversations(3)), server, "-m", "kept", "--judge", "judge", model="secret")


def test_deleting_a_run_deletes_its_text_from_the_cache(two_talkers, home, table):
    results = Store().results("p")
    assert "secret's words" in cached_words(home)
    managing.delete_run(leaderboard.resolve(results, "secret"))
    assert "secret" not in cached_words(home)
    assert [row["reply"] for row in table("sql", "SELECT DISTINCT reply FROM replies WHERE benchmark = 'p'")] == [
        "kept's words"
    ]


def test_so_does_deleting_its_file_by_hand(two_talkers, home):
    Store().results("p")
    for model in ("secret", "kept"):
        assert f"{model}'s words" in cached_words(home)
        next(home.glob(f"runs/p-{model}-*")).unlink()
        Store().results("p")
        assert model not in cached_words(home)


@pytest.mark.parametrize("damage", ["flipped", "cut", "gone"])
def test_damaged_text_is_read_from_the_log_again_without_a_word(two_talkers, cli, home, damage):
    before = cli("items", "p", "-m", "kept")
    texts = sorted(home.glob("cache/*/text/*/*.parquet"))
    sound = [path.read_bytes() for path in texts]
    for path, data in zip(texts, sound, strict=True):
        path.unlink()
        if damage != "gone":
            path.write_bytes(data[:99] if damage == "cut" else data[:99] + bytes([data[99] ^ 1]) + data[100:])
    assert cli("items", "p", "-m", "kept") == before
    assert cli("items", "p", "-m", "secret").err == ""
    assert [path.read_bytes() for path in texts] == sound


def test_a_query_can_change_nothing_that_later_calls_see(two_talkers):
    before = eqdash.sql("FROM answers WHERE benchmark = 'p'")
    eqdash.sql("DELETE FROM store.plays; DROP VIEW answers; CREATE TABLE mine AS SELECT 1")
    assert eqdash.sql("FROM answers WHERE benchmark = 'p'").equals(before)
    assert "mine" not in set(eqdash.sql("SHOW TABLES")["name"])
