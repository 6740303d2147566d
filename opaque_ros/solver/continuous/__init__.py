"""The approximate method, for a game whose state is a point in a box (Section 4.2, option b).

`values` approximates Eq. 4 by backward induction on a grid. Those values guide a beam `search` of
the game's true states, which a `backward` search from the goals comes to meet. The `planner`
follows it for each type, and bounds its error. `policy` draws the verdicts from that plan, and
`look_ahead` plays from the values alone wherever a person strays from it.

Beliefs are exact. `bellman` lists them, and says which of the `backups` applies at each.
"""
