"""The bench in MuJoCo.

`model` builds the scene, `world` steps it, and `portrait` draws it in detail for people to look at.
"""
