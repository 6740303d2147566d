"""The kinds of game that a YAML file can describe: towers, grids and handovers."""
