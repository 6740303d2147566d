"""What every method of solving shares.

A method builds a `graph` of augmented states (Eq. 3) and runs backward induction over it, which
gives a `policy`. One step of that (Eq. 4-5) is in `backups` or, for a human who knows the policy,
in `partitions`. `constrained` is the same step with some play forbidden, and `ties` decides when
two values are equal.
"""
