"""Reads a study's data into the one form that is analysed: a `Dataset` of long-format `Measure`s.

`store` imports a study's store, by way of `sample` (who is analysed), `games`, `questionnaires`,
`scoring` and `paper_questions`. `tables` imports CSV files and workbooks.
"""
