"""The statistical methods. They return numbers, and neither format nor draw anything.

`hypotheses` tests the stated ones, and `factorial` runs a measure's whole ANOVA. Both build on
`anova` and `elementary`. A statistic that cannot be computed is None, never NaN.
"""
