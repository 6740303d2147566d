"""The sections of a report. Each runs its statistics and adds text, tables, figures and numbers.

Every study gets `methods`, `participants`, and `anova` for each measure, with `questionnaires` and
`beliefs` where it has such data. `towers`, `driving` and `trust` add the tests and
figures of the published studies, and `contrasts` has what those share.
"""
