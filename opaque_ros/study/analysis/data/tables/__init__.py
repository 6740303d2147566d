"""Reads the CSV files and workbooks that users bring.

`long_or_wide` imports any table of measurements, and `published_layouts` the tables of the tower
and driving studies. Both read rows with `spreadsheet`, which builds on `grids` (bytes to cells) and
`numerals` (text to numbers). `labels` checks ids, levels, and codes such as -99. Where a file
could mean two things, it is refused with the option that settles the matter.
"""
