"""The approximate method, for a game whose state is a point in a box (Section 4.2, option b).

`values` approximates Eq. 4 by backward induction on a grid. Those values then guide a `search` of
the game's true states, which finds the play to report and bounds its error. `policy` puts the two
together, and `look_ahead` plays from the values alone wherever a person strays from that play.

Beliefs are exact. `bellman` lists them, and says which of the `backups` applies at each.
"""
