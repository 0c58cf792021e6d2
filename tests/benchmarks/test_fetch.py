import functools
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from eqdash.cli import rebuild
from tests.helpers import ROOT, expected, free_port


def figures(table):
    return table("leaderboard", "eq-bench-v2"), table("emotions", "eq-bench-v2")


def test_with_no_download_the_86_scores_and_the_heatmap_match_the_expected(table):
    board, cells = figures(table)
    runs = {row["model"]: row for row in board if row["source"] == "rescored"}
    assert (len(runs), len(board)) == (86, 86 + 172 - 74)
    for want in expected("scores"):
        for column in ("score", "ci_low", "ci_high", "answered"):
            assert runs[want["model"]][column] == pytest.approx(float(want[column]), abs=6e-5)
    cells = {(row["model"], row["emotion"]): row for row in cells}
    for want in expected("emotions"):
        for column in ("n", "mean_abs_error", "bias"):
            assert cells[want["model"], want["emotion"]][column] == pytest.approx(float(want[column]), abs=6e-5)


def test_fetching_changes_no_figure_and_opens_the_replies(public, cli, table):
    before = figures(table)
    assert "eqdash fetch" in cli("items", "eq-bench-v2", "--model", "gpt-4-0613").sentence
    assert "195 files" in cli("fetch", "--from", public).out
    assert figures(table) == before
    failed = table("items", "eq-bench-v2", "--model", "gemini-pro", "--failed")
    assert sum(row["status"] == "unreadable" for row in failed) == 10
    assert all(row["score"] < 5 and row["reply"] and len(row["answer"]) == 4 for row in failed[:-10])


def test_the_shipped_statistics_are_what_the_rebuild_command_writes(mirror, tmp_path):
    rebuild.statistics(tmp_path)
    for path in (tmp_path / "rescored").iterdir():
        assert path.read_text() == (ROOT / "data/rescored" / path.name).read_text(), path.name


def test_a_mirror_can_be_a_url(public, cli):
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=public))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    assert "HTTP 404" in cli("fetch", "awarellm", "--from", f"{url}/wrong").sentence
    assert "1 file" in cli("fetch", "awarellm", "--from", url).out
    server.shutdown()
    server.server_close()


def test_a_wrong_checksum_installs_nothing(public, cli, home, tmp_path):
    copy = shutil.copytree(public / "EQ-bench", tmp_path / "copy/EQ-bench", copy_function=shutil.copyfile)
    next(copy.rglob("mistral-medium_*")).write_text("{}")
    assert "wrong checksum" in cli("fetch", "eq-bench-v2", "--from", copy.parent).sentence
    assert not list(home.iterdir())


def test_a_download_that_fails_installs_nothing(cli, home):
    assert "no connection" in cli("fetch", "--from", f"http://127.0.0.1:{free_port()}").sentence
    assert not list(home.iterdir())


def test_fetching_again_mends_a_damaged_file(fetched, cli, home):
    next(home.rglob("AwareEval.json")).write_text("[")
    assert "eqdash fetch" in cli("leaderboard", "awarellm").sentence
    assert "1 file" in cli("fetch", "awarellm").out
