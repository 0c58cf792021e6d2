"""What every other package builds on: records, errors, limits, paths, lookup tables, spreadsheets and the network."""
