"""Readers turn a reply into an answer, or into nothing when they can't be sure.

All take time linear in the reply's length. `text.normalise` shortens runs of white space, so a pattern
needs only ` ?`; any other repeat is bounded, or stops at the character that could start its next match.
"""
