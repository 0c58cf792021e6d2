"""A help desk's export, with a row for each message, as a pack of its openings and a run of the whole conversations."""
