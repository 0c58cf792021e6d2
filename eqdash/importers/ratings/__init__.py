"""People's ratings from a spreadsheet."""
