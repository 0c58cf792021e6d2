"""A run's summary: what analysis makes of one run, or of one published total."""

from dataclasses import dataclass, field

from eqdash.core.clearance import NOT_TESTED, Clearance
from eqdash.core.records import HELP_DESK, Panel
from eqdash.core.run_settings import Settings
from eqdash.scoring.summary import UnrankedReason


# Nothing changes one, but it is not frozen, as that makes a board of a thousand twice as slow to build.
@dataclass(eq=False)
class RunSummary:
    model: str
    # A name that means this row alone, and a shorter one for charts and sentences.
    label: str
    short: str
    source: str
    date: str
    model_id: str = ""
    vendor: str | None = None
    open_weights: bool | None = None

    score: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    answered: int | None = None
    total: int | None = None
    # The place by score alone, and the places that tests can't rule out.
    position: int | None = None
    rank_low: int | None = None
    rank_high: int | None = None
    # Why it is not ranked, the same in words, and warnings about a score that stands, one on each line.
    unranked_reason: UnrankedReason = UnrankedReason.NONE
    caveat: str = ""
    warnings: str = ""
    note: str = ""
    # The file of a published total, and the published total of a run that was rescored.
    file: str = ""
    published: float | None = None

    # The rest is known only of runs. `key` finds a run's rows in the store, and is 0 for a published total.
    key: int = 0
    run: str | None = None
    run_id: str = ""
    # Empty for a published run whose replies are not downloaded.
    path: str = ""
    # It is known only from a file that was named on the command line.
    outside: bool = False
    clearance: Clearance = NOT_TESTED
    # Of its must-pass items that have a verdict, how many missed one. None if it has no such items.
    misses: int | None = None
    must_pass_items: int = 0
    # How well it read the feelings of this many simulated people, out of 100.
    feelings_read: float | None = None
    feelings_low: float | None = None
    feelings_high: float | None = None
    people_read: int = 0
    endpoint: str = ""
    settings: Settings = field(default_factory=Settings)
    # How its settings differ from those of the model's other runs, in words.
    differs: str = ""
    # The judges whose scores these are.
    panel: Panel = ()
    prompt_version: int = 0
    # The version of the pack that the run was last asked.
    pack_version: str = ""
    origin: str = ""
    adapted: str = ""
    revised: bool = False
    created: str = ""
    last_started: str = ""

    complete: bool = False
    outdated: bool = False
    # Items that the last command asked for, those with a reply, and those that its judges are done with too.
    asked: int = 0
    replied: int = 0
    finished: int = 0
    # The same three, counting each repeat.
    plays: int = 0
    plays_replied: int = 0
    plays_finished: int = 0
    # The plays of the whole benchmark that have no reply, whatever the last command's limit.
    plays_left: int = 0
    # Why a check in code can't be made, on the first play where one can't.
    why_unchecked: str = ""
    # A tool that it called has since been given another mocked result.
    had_other_results: bool = False
    # How often its most repeated item is played, and whether all repeats of every item are the same text.
    most_repeats: int = 1
    did_not_vary: bool = False
    # Items that are settled under the panel shown. The counts after this one are of plays.
    done: int = 0
    unjudged: int = 0
    unreadable: int = 0
    refused: int = 0
    truncated: int = 0
    errors: int = 0
    # How the last command on it ended, which is empty while it runs, and whether its turn had come.
    ending: str = ""
    message: str = ""
    waiting: bool = False
    # Where in its file that command began, or 0 if there has been none.
    start_offset: int = 0

    # The candidate's cost, everything that was spent in words, and the median seconds of a reply.
    cost: float | None = None
    spent: str = ""
    seconds: float | None = None
    # The last price that the user typed for it, and what its calls would cost if that was typed after them.
    typed_price: str = ""
    cost_per_item: float | None = None
    # The 95th percentile.
    slow_seconds: float | None = None
    reasoning_tokens: int | None = None

    # A race stopped it early, so its score is no fair sample.
    stopped_by_race: bool = False
    # If its last command was a race: what its runs share, and how and why that ended for this one.
    race: str = ""
    race_outcome: str = ""
    race_why: str = ""

    @property
    def title(self) -> str:
        """Its model, which for a bot is only a version, and so goes with the bot's name."""
        return self.settings.title_of(self.endpoint, self.model)

    @property
    def has_scores(self) -> bool:
        """Whether there is a score for each item, as against only a total."""
        return self.key > 0

    @property
    def has_replies(self) -> bool:
        return bool(self.path)

    @property
    def exact_name(self) -> str:
        """A model may have several runs, and this names the very one."""
        return str(self.run or self.label)

    @property
    def has_repeats(self) -> bool:
        return self.most_repeats > 1

    @property
    def is_vendors_own(self) -> bool:
        return self.source == "vendor-reported"

    @property
    def assistant(self) -> tuple[object, ...]:
        """All that makes it this assistant. Each benchmark has a temperature and a token cap of its own."""
        settings = self.settings
        return self.endpoint, self.model, settings.system, settings.reasoning, settings.params, settings.fingerprints

    @property
    def is_of_a_help_desk(self) -> bool:
        return self.endpoint == HELP_DESK

    @property
    def shows_replies_whole(self) -> bool:
        return self.settings.shows_replies_whole(self.endpoint)

    @property
    def ranked(self) -> bool:
        return self.unranked_reason is UnrankedReason.NONE
