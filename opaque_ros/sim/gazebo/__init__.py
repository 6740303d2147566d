"""The bench in Gazebo Harmonic.

`sdf` writes the scene as a world file, and `server` runs `gz sim` on it. `world` talks to that
process through `transport`, which is the only module that imports Gazebo's bindings.
"""
