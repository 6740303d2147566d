"""The sections of a report. Each runs its statistics and adds text, tables, figures and numbers.

A report opens with its `hypotheses`, `methods` and `participants`. The rest is exploratory: `anova`
and `comparisons` for each measure, and `questionnaires`, `beliefs` and `briefings` where the study
has such data.
"""
