"""The general method: moves may be illegal, may turn out in several ways, and may end the game.

`graph` lists every outcome as an edge, `backups` takes Eq. 4's expectation over the edges, and
`policy` runs the induction. `final_beliefs` decides opacity exactly, from the types' `occupancy` of
the nodes, and `information` measures the bits that are revealed.
"""
