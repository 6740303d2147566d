"""Reading and writing files, with no knowledge of what is in them.

`files` reads within a size limit and writes atomically, and `overwrite_guard` decides what a write
may replace. `yaml_reader` and `records` turn text into dataclasses. `resources` finds the files
that the package ships. `csv_writer` and `html` keep users' text from becoming formulas or markup.
"""
