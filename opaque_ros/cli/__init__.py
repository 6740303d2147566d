"""The `opaque` command. It parses and prints, and leaves the work to the other packages.

`main` finds each subcommand in `games`, `bench`, `camera` or `studies`.
"""
