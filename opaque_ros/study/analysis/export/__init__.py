"""Writes a store as files for other programs.

`files` writes the data for publication, from `tables` or a `demo_log`, and the `codebook`.
`payments` writes the lists by which participants are paid, the only files with a platform's ids.
"""
