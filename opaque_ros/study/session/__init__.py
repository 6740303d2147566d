"""Running participants through a plan.

`study` stores each thing that happens and only then acts on it. Three settings are built on it:

- At a bench: `bench`, with the operator's `console`, and `recording`.
- Online: `online`, with the operator's view of `progress`.
- With nobody: a `rehearsal` with simulated players, and the author's `preview`.
"""
