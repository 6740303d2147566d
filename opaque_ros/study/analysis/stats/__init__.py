"""The statistical methods. They return numbers, and neither format nor draw anything.

`factorial` runs a measure's whole ANOVA, from `cell_means`, `anova` and `post_hoc`. `t_tests`,
`descriptives` stands alone. A statistic that cannot be computed is None, never NaN.
"""
