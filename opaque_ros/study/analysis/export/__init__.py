"""Writes a store for publication: `files` writes the `tables` and their `codebook`."""
