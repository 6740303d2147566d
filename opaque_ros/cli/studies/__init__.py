"""The commands for studies: `opaque study`, `opaque online` and `opaque analyze`.

`study` lists the actions of `opaque study`, which are in `prepare`, `power`, `bench` and `data`.
"""
