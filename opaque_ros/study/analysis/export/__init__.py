"""Writes a store as files for other programs.

`files` writes the data for publication, from `tables` or a `demo_log`, with the `codebook` and
an `r_script`. `payments` writes the lists to pay by, the only files with a platform's ids.
"""
