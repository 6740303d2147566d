"""Reads a study's data into the one form that is analysed: one long table, split by `measure`.

`dataset` imports a study's store, by way of `sample` (who is analysed), `games` and
`questionnaires`. `tables` imports CSV files and workbooks.
"""
