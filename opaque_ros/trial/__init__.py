"""One tower as a state machine with no I/O: its events, the state that they fold to, and the
score.
"""
