"""Games whose state is a point in a box.

`game` defines them, and `visited` numbers their states as play comes to them. `grid` interpolates
between the points of a regular grid. `sampled` lets a policy table hold one without its code.
"""
