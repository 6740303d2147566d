"""The sections of a report. Each runs its statistics and adds text, tables, figures and numbers.

A report opens with its `hypotheses`, `methods` and `participants`. Then come each measure's
`exploratory` tests, and `questionnaires` where the study has such data.
"""
