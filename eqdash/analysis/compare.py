"""Is a gap real? A shortlist head to head, with a verdict for each pair."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations

import pandas as pd

from eqdash.analysis import boards, emotions, leaderboard, misses, panels, settings, words
from eqdash.analysis.standings import Standing
from eqdash.endpoints.prices import dollars
from eqdash.scoring import stats
from eqdash.scoring.stats import LEVEL, Gap
from eqdash.store.database import Results, Store

COLUMNS = ["a", "b", "items", "difference", "ci_low", "ci_high", "p", "p_holm", "verdict"]
TOO_CLOSE, UNTESTED = "too close to call", "can't be tested"
_UNCHECKED = "it is found only in its maker's own post, and not on the public board."
SELF_FAVOUR = "EQ-Bench 4's three judges are also ranked on it, and they favour themselves."


@dataclass(frozen=True)
class Pair:
    """`difference` is a − b. `gap` is set for a paired test, and `obstacle` when there can be no test."""

    a: Standing
    b: Standing
    difference: float | None = None
    items: int | None = None
    gap: Gap | None = None
    p_holm: float | None = None
    obstacle: str = ""
    winner: Standing | None = None
    sentence: str = ""
    warnings: list[str] = field(default_factory=list)

    @property
    def loser(self) -> Standing | None:
        return self.winner and (self.b if self.winner is self.a else self.a)

    @property
    def verdict(self) -> str:
        if self.obstacle:
            return f"{UNTESTED}: {self.obstacle}"
        said = f"{self.winner.label} is ahead" if self.winner else TOO_CLOSE
        return said if self.gap else f"{said} (unpaired)"


def shared_items(results: Results, a: Standing, b: Standing) -> pd.DataFrame:
    """The items that both runs have a score on, with `difference` on the scale of 100."""
    found = _shared(results.store, a.key, b.key)
    return found.assign(difference=(found["a"] - found["b"]) * results.benchmark.task.scale)


@lru_cache(maxsize=256)
def _shared(store: Store, a: int, b: int) -> pd.DataFrame:
    return store.query(
        """SELECT item, a.question, a.dimension, a.score AS a, b.score AS b
        FROM answers AS a JOIN answers AS b USING (item, content)
        WHERE a.key = $a AND b.key = $b AND a.score NOT NULL AND b.score NOT NULL ORDER BY a.rowid""",
        a=a,
        b=b,
    )


def _gap(results: Results, shared: pd.DataFrame) -> Gap:
    benchmark = results.benchmark
    dimensions = pd.factorize(shared["dimension"])[0] if benchmark.equal_dimensions else None
    questions = pd.factorize(shared["question"])[0]
    task = benchmark.task
    widest = (task.highest - task.lowest) * task.scale
    return stats.paired(shared["difference"], questions, dimensions, task.right_or_wrong, widest)


def same_run(a: Standing, b: Standing) -> bool:
    """Whether two rows are one run, or two copies of it that have come equally far."""
    return a is b or bool(a.run_id and (a.run_id, a.done, a.flaw) == (b.run_id, b.done, b.flaw))


def measured(results: Results, a: Standing, b: Standing) -> Pair:
    """One pair's figures, before any verdict."""
    difference = None if a.score is None or b.score is None else a.score - b.score
    pair = Pair(a, b, difference, warnings=differences(a, b))
    if same_run(a, b):
        return replace(pair, obstacle="both names mean the same run")
    if difference is None:
        return replace(pair, obstacle=f"{(a if a.score is None else b).label} has no score")
    if not results.benchmark.task.scores_the_model and (a.has_scores or b.has_scores):
        if results.benchmark.task.scored_by_kappa:
            return pair
        return replace(pair, obstacle="a Judgemark score is one figure for all stories, with no interval")
    if not (a.has_scores and b.has_scores):
        if bare := [row.label + words.remark(row) for row in (a, b) if row.ci_low is None]:
            have = "has only a published total" if len(bare) == 1 else "have only published totals"
            return replace(pair, obstacle=f"{words.listing(bare)} {have}, with no items or interval")
        return pair
    if raced := [row.label for row in (a, b) if row.stopped_by_race]:
        cause = "a race stopped it by its scores, which no ordinary test allows for"
        return replace(pair, obstacle=f"{raced[0]} must be finished first: {cause}")
    judges = panels.in_words([a.panel, b.panel])
    if judges[0] != judges[1]:
        return replace(pair, obstacle=f"they were scored by different judges, {judges[0]} and {judges[1]}")
    if obstacle := other_people(a, b):
        return replace(pair, obstacle=obstacle)
    if (shared := shared_items(results, a, b)).empty:
        return replace(pair, items=0, obstacle="the runs have no answered items in common")
    gap = _gap(results, shared)
    obstacle = "the runs have only one question in common" if gap.p is None else ""
    return replace(pair, difference=gap.difference, items=len(shared), gap=gap, obstacle=obstacle)


def other_people(a: Standing, b: Standing) -> str:
    """Why two runs did not meet the same simulated people; empty if they did."""
    if a.settings.person == b.settings.person:
        return ""
    players = panels.in_words([(person,) if (person := row.settings.person) else () for row in (a, b)])
    return f"their people were played by different models, {players[0]} and {players[1]}"


def under_one_panel(results: Results, standings: list[Standing]) -> Results:
    """The results under which these runs compare: the board's, unless only another panel has judged them all."""
    judged = [each for each in standings if each.panel]
    for panel in dict.fromkeys(each.panel for each in judged) if len({each.panel for each in judged}) > 1 else ():
        other = results.under(panel)
        if all(other.views[each.path].sound for each in judged):
            return other
    return results


def pairs(results: Results, rows: list[Standing]) -> list[Pair]:
    """Every pair of a shortlist. Holm's correction runs over those with a paired test."""
    found = [measured(results, a, b) for a, b in combinations(rows, 2)]
    tested = {index: pair.gap.p for index, pair in enumerate(found) if pair.gap and pair.gap.p is not None}
    corrected = dict(zip(tested, stats.holm(list(tested.values())).tolist(), strict=True))
    return [
        _judged(results, replace(pair, p_holm=corrected.get(index)), len(tested)) for index, pair in enumerate(found)
    ]


def _judged(results: Results, pair: Pair, tests: int) -> Pair:
    a, b = pair.a, pair.b
    if pair.obstacle:
        return replace(pair, sentence=f"{a.short} against {b.short} {UNTESTED}: {pair.obstacle}.")
    first, second = (a, b) if (pair.difference or 0) >= 0 else (b, a)
    size = words.figure(abs(pair.difference or 0), results.benchmark)
    real = (pair.p_holm or 0) < LEVEL if pair.gap else (first.ci_low or 0) > (second.ci_high or 0)
    if real:
        said = f"{first.short} is ahead of {second.short} by {size} points"
    else:
        said = f"{first.short} and {second.short} are {TOO_CLOSE}: the gap is {size} points"
    if pair.gap:
        said += _paired_detail(results, pair, pair.gap, real, tests)
    else:
        published = "" if a.has_scores or b.has_scores else "published "
        said += f", and their {published}intervals {'do not ' if real else ''}overlap. This verdict is unpaired."
    said += "" if real else f" {_cheaper(a, b)}"
    return replace(pair, winner=first if real else None, sentence=said.strip())


def _paired_detail(results: Results, pair: Pair, gap: Gap, real: bool, tests: int) -> str:
    on = f"on the {words.count(pair.items or 0, 'item')} that both answered"
    if gap.low is None or gap.high is None:
        return f" {on}. It is the same on every item, so there is no interval."
    low, high = (gap.low, gap.high) if gap.difference >= 0 else (-gap.high, -gap.low)
    said = f" (95% interval {words.interval(low, high, results.benchmark)}) {on}."
    if not real and low > 0:
        corrected = tests > 1 and (gap.p or 1) < LEVEL
        why = f"the correction for testing {tests} pairs at once" if corrected else "the stricter sign-flip test"
        said += f" Its own interval excludes zero, but the gap does not survive {why}."
    if not real:
        said += f" These items could detect a gap of about {gap.detectable:.1f} points."
        can_grow = results.benchmark.is_pack or not (pair.a.complete and pair.b.complete)
        if can_grow and (needed := stats.items_needed(gap, pair.items or 0, tests)):
            among = f", with {tests} pairs tested at once" if tests > 1 else ""
            said += f" If the gap is real, about {needed:,} items would show it{among}."
    if gap.questions < stats.FEW_QUESTIONS:
        said += f" With {gap.questions} questions the interval is rough."
    return said


def cost_per_thousand(standing: Standing) -> float | None:
    """What 1,000 items cost to ask, without any judge or simulated person."""
    return 1000 * standing.cost / standing.replied if standing.cost is not None and standing.replied else None


def blended_price(standing: Standing) -> float | None:
    listed = boards.list_price(standing)
    return listed.price if listed else None


def _cheaper(a: Standing, b: Standing) -> str:
    for cost_of, unit in ((cost_per_thousand, "for 1,000 items"), (blended_price, "a million tokens at list price")):
        costs = cost_of(a), cost_of(b)
        if costs[0] is not None and costs[1] is not None:
            cheap = a if costs[0] <= costs[1] else b
            low, high = map(dollars, sorted([costs[0], costs[1]]))
            return "They cost the same." if low == high else f"{cheap.short} is cheaper: {low} against {high} {unit}."
    return "Which is cheaper is not known."


def differences(a: Standing, b: Standing) -> list[str]:
    """Warnings that name what, besides the model, differs between two runs."""
    found = [f"{row.short} is not ranked ({row.caveat})." for row in (a, b) if row.caveat]
    found += [f"{row.short}'s total is vendor-reported: {_UNCHECKED}" for row in (a, b) if row.is_vendors_own]
    found += [f"{row.short}: {doubt}" for row in (a, b) for doubt in row.doubts.splitlines()]
    if not (a.has_scores and b.has_scores):
        return found
    unlike = [
        f"{title} ({one} against {other})" for title, (one, other) in settings.unlike([a.settings, b.settings]).items()
    ]
    if a.is_of_a_help_desk != b.is_of_a_help_desk:
        real, other = (a, b) if a.is_of_a_help_desk else (b, a)
        found.append(
            f"{real.short} is scored on whole real conversations, and {other.short} only on its first reply to each."
        )
    elif a.origin != b.origin:
        unlike.append(f"who asked and read them ({_maker(a)} against {_maker(b)})")
    elif a.prompt_version != b.prompt_version:
        unlike.append(f"prompt version ({a.prompt_version} against {b.prompt_version})")
    if a.adapted != b.adapted:
        sent = [row.adapted or "the settings asked for" for row in (a, b)]
        unlike.append(f"what their endpoints took ({sent[0]} against {sent[1]})")
    if unlike:
        found.append(f"The runs of {a.short} and {b.short} differ in {words.listing(unlike, 9)}.")
    return found


def cautions(results: Results, found: list[Pair]) -> list[str]:
    warnings = list(dict.fromkeys(warning for pair in found for warning in pair.warnings))
    warnings += filter(None, [results.benchmark.repeats(), _against_the_board(results, found)])
    return warnings + ([SELF_FAVOUR] if results.benchmark.name == "eq-bench-4" else [])


def _against_the_board(results: Results, found: list[Pair]) -> str:
    """Why the leaderboard is less sure than this shortlist is, where it is."""
    for pair in found:
        if not (pair.winner and pair.loser and pair.a.rank_low and pair.b.rank_low):
            continue
        if pair.loser.key not in leaderboard.clearly_behind(results, pair.winner):
            runs = sum(bool(row.rank_low) for row in leaderboard.standings(results))
            return (
                f"The leaderboard's ranks don't put {pair.winner.short} clearly ahead of {pair.loser.short}, as "
                f"they allow for testing every pair of its {runs:,} runs. If you chose these models for their "
                "places on it, go by the leaderboard."
            )
    return ""


def _maker(row: Standing) -> str:
    return {"rescored": "EQ-Bench", "imported": "another tool"}.get(row.source, "eqdash")


def table(found: list[Pair], name: Callable[[Standing], str] = lambda standing: standing.model) -> pd.DataFrame:
    lines = [
        (
            *(name(pair.a), name(pair.b), pair.items, pair.difference),
            *((pair.gap.low, pair.gap.high, pair.gap.p) if pair.gap else (None,) * 3),
            *(pair.p_holm, pair.verdict, pair.a.run, pair.b.run, pair.gap.detectable if pair.gap else None),
        )
        for pair in found
    ]
    frame = pd.DataFrame(lines, columns=[*COLUMNS, "run_a", "run_b", "detectable"])
    return frame.astype({"items": "Int64"} | dict.fromkeys([*COLUMNS[3:8], "detectable"], float))


def headline(results: Results, rows: list[Standing], found: list[Pair]) -> str:
    return words.on_these_items(results.chosen) + misses.before(rows, _by_score(results, rows, found))


def _by_score(results: Results, rows: list[Standing], found: list[Pair]) -> str:
    benchmark = results.benchmark
    if len(rows) == 1:
        score = words.with_interval(rows[0], benchmark)
        if rows[0].score is None:
            return f"{rows[0].short} has no score on {benchmark.title} ({rows[0].caveat})."
        caveat = f" It is not ranked ({rows[0].caveat})." if rows[0].caveat else ""
        whose = ", by its vendor's own report" if rows[0].is_vendors_own else ""
        return f"{rows[0].short} has {score} on {benchmark.title}{whose}.{caveat} One model {UNTESTED}: add another."
    tested = [pair for pair in found if not pair.obstacle]
    if not tested:
        return f"The gaps on {benchmark.title} {UNTESTED}: {found[0].obstacle}."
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


def _best_first(standing: Standing) -> float:
    return -(standing.score or 0)


def _behind(tested: list[Pair], front: list[Standing]) -> list[str]:
    """Who is behind whom. A model is plainly "behind" only if every leader is ahead of it."""
    winners: dict[str, list[str]] = {}
    for pair in tested:
        if pair.winner and pair.loser:
            winners.setdefault(pair.loser.short, []).append(pair.winner.short)
    leaders, groups = [row.short for row in front], dict[str, list[str]]()
    for name, ahead in winners.items():
        ahead = [each for each in leaders if each in ahead] or ahead
        groups.setdefault("" if ahead == leaders else f" {words.listing(ahead)}", []).append(name)
    return [
        f"{words.listing(names)} {'is' if len(names) == 1 else 'are'} behind{whom}" for whom, names in groups.items()
    ]


def other_boards(results: Results, found: list[Pair]) -> list[str]:
    """Where the other current board gives the same pair another verdict, or another order."""
    name = {"eq-bench-4": "eq-bench-3", "eq-bench-3": "eq-bench-4"}.get(results.benchmark.name)
    if not name or results.benchmark.runnable:
        return []
    other, said = results.store.sides(name)[0], []
    for pair in found:
        a, b = (leaderboard.find(other, row.model_id) for row in (pair.a, pair.b))
        if a and b and not pair.obstacle:
            (there,) = pairs(other, [a, b])
            winners = [each.winner.model_id if each.winner else None for each in (pair, there)]
            if winners[0] != winners[1]:
                said.append(f"The boards disagree. On {other.benchmark.title}, {there.sentence}")
    return said


def by_emotion(results: Results, pair: Pair) -> pd.DataFrame:
    """Each family's error for both runs, widest gap first. Thin families are left out."""
    found = emotions.cells(results, [pair.a, pair.b], emotions.FAMILIES)
    scale = 100 if results.benchmark.emotion_error == "miss" else 1
    wide = found[~found["thin"]].pivot(index="topic", columns="key", values="mean_abs_error") * scale
    wide = wide.reindex(columns=[pair.a.key, pair.b.key]).set_axis(["a", "b"], axis=1).dropna()
    return wide.assign(gap=wide["a"] - wide["b"]).sort_values("gap", key=abs, ascending=False).reset_index()


def by_dimension(results: Results, pair: Pair) -> pd.DataFrame:
    """Each dimension's score for both, widest gap first: on shared items for runs, and else as published."""
    if pair.gap:
        shared, scale = shared_items(results, pair.a, pair.b), results.benchmark.task.scale
        wide = shared[shared["dimension"] != ""].groupby("dimension")[["a", "b"]].mean() * scale
    else:
        found = leaderboard.by_dimension(results)
        found = found[~found["dimension"].astype(str).str.startswith("trait_")]
        sides = {side: found[found["label"] == row.label] for side, row in (("a", pair.a), ("b", pair.b))}
        wide = pd.DataFrame({side: part.set_index("dimension")["score"] for side, part in sides.items()}).dropna()
    wide = wide.assign(gap=wide["a"] - wide["b"]).sort_values("gap", key=abs, ascending=False)
    return wide.reset_index(names="topic")


def parting_items(results: Results, pair: Pair) -> pd.DataFrame:
    """Shared items on which the two differ, widest gap first."""
    shared = shared_items(results, pair.a, pair.b)
    return shared[shared["difference"].abs() > 1e-9].sort_values("difference", key=abs, ascending=False, kind="stable")
