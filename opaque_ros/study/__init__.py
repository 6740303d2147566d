"""Studies: the protocol, its schedule, the store, running participants through it, and the
analysis.
"""
