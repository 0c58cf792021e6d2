"""One sentence on how a shortlist compares."""

from eqdash.analysis import changes, misses, words
from eqdash.analysis.compare import TOO_CLOSE, UNTESTED, Pair
from eqdash.analysis.run_summary import RunSummary
from eqdash.store.results import Results

ADD_ANOTHER = f"\nOne model {UNTESTED}: add another."


def of(results: Results, rows: list[RunSummary], pairs: list[Pair]) -> str:
    if len(pairs) == 1 and changes.is_before_and_after(pairs[0]) and changes.can_be_told(results, pairs[0]):
        return changes.headline(results, changes.newer_first(results, pairs[0]))
    return words.on_these_items(results.tag_filter) + misses.before(rows, _by_score(results, rows, pairs))


def _by_score(results: Results, rows: list[RunSummary], pairs: list[Pair]) -> str:
    benchmark = results.benchmark
    if len(rows) == 1:
        score = words.with_interval(rows[0], benchmark)
        if rows[0].score is None:
            return f"{rows[0].short} has no score on {benchmark.title} ({rows[0].caveat})."
        caveat = f"\nIt is not ranked ({rows[0].caveat})." if rows[0].caveat else ""
        whose = ", by its vendor's own report" if rows[0].is_vendors_own else ""
        return f"{rows[0].short} has {score} on {benchmark.title}{whose}.{caveat}{ADD_ANOTHER}"
    tested = [pair for pair in pairs if not pair.obstacle]
    if not tested:
        return f"The gaps on {benchmark.title} {UNTESTED}: {pairs[0].obstacle}."
    entered = [row for row in rows if any(row is pair.a or row is pair.b for pair in tested)]
    beaten = [pair.loser for pair in tested if pair.winner]
    front = sorted((row for row in entered if not any(row is other for other in beaten)), key=_best_first)
    if len(front) != 1:
        rest = "".join(f"; {part}" for part in _behind(tested, front))
        leaders = words.listing(row.short for row in front or entered)
        return f"On {benchmark.title}, {leaders} are {TOO_CLOSE}{rest}."
    others = {
        won: [
            (p.b if p.a is front[0] else p.a).short for p in tested if front[0] in (p.a, p.b) and bool(p.winner) == won
        ]
        for won in (True, False)
    }
    close = f", and {TOO_CLOSE} against {words.listing(others[False])}" if others[False] else ""
    return f"On {benchmark.title}, {front[0].short} is ahead of {words.listing(others[True])}{close}."


def _best_first(summary: RunSummary) -> float:
    return -(summary.score or 0)


def _behind(tested: list[Pair], front: list[RunSummary]) -> list[str]:
    """Who is behind whom. A model is plainly "behind" only if every leader is ahead of it."""
    winners: dict[str, list[str]] = {}
    for pair in tested:
        if pair.winner and pair.loser:
            winners.setdefault(pair.loser.short, []).append(pair.winner.short)
    leaders, groups = [row.short for row in front], dict[str, list[str]]()
    for name, ahead in winners.items():
        ahead = [leader for leader in leaders if leader in ahead] or ahead
        groups.setdefault("" if ahead == leaders else f" {words.listing(ahead)}", []).append(name)
    return [
        f"{words.listing(names)} {'is' if len(names) == 1 else 'are'} behind{whom}" for whom, names in groups.items()
    ]
