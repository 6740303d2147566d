"""The bench in Gazebo Harmonic.

`sdf` writes the scene as a world file, with the arm's `servos`, and `server` runs `gz sim` on it.
`world` talks to that process through `transport`, the only module that imports Gazebo's bindings.
"""
