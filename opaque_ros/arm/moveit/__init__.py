"""The MoveIt arm: Pilz's straight lines, checked in MoveIt's planning scene and sent to the
controllers' actions.
"""
