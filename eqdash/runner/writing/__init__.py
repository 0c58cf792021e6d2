"""A model writes conversations: from a team's documents, around failures, or as other kinds of people.

`steps.py` makes the calls and `journal.py` keeps them. The other modules are pure.
"""
