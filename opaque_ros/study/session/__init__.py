"""Running participants through a plan.

`study` stores each thing that happens and only then acts on it, and `decisions` says which events
a request leads to. Three settings are built on these:

- At a bench: `bench`, with the operator's `console` and its `commands`, and `recording`.
- Online: `online`, with `group_commit` and the operator's view of `progress`.
- With nobody: a `rehearsal` with simulated `players`, and the author's `preview`.
"""
