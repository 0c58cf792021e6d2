"""One module a question. Pages, commands and the report all call these, so their numbers agree."""
