"""What readers need of the home beside runs' results: the order of attempts, notes, votes, and who is writing."""

from eqdash.logs.attempts import DAMAGED as DAMAGED_ATTEMPT
from eqdash.logs.attempts import Attempt
from eqdash.logs.attempts import on as attempts_on
from eqdash.logs.attempts import path as attempts_file
from eqdash.logs.lines import Header
from eqdash.logs.notes import Note, ProbeVote, probe_votes
from eqdash.logs.notes import on as notes_on
from eqdash.logs.runfolders import is_the_teams, rescored_folder
from eqdash.logs.runfolders import own_files as own_run_files
from eqdash.logs.runfolders import own_folder as own_runs_folder
from eqdash.logs.writer import is_live
from eqdash.logs.writer import slug as run_file_stem

__all__ = [
    "DAMAGED_ATTEMPT",
    "Attempt",
    "Header",
    "Note",
    "ProbeVote",
    "attempts_file",
    "attempts_on",
    "is_live",
    "is_the_teams",
    "notes_on",
    "own_run_files",
    "own_runs_folder",
    "probe_votes",
    "rescored_folder",
    "run_file_stem",
]
