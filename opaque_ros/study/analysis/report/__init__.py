"""Writes the results up: as an HTML page, as files for a paper, as a summary and as JSON.

The `sections` run the statistics and add their results to a `builder.Report`, which is a list of
`parts`. `apa` words the numbers, and `plots` draws them. `preregistration` has no data.
"""
