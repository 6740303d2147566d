"""The bench in Gazebo Harmonic: its world file, its server process, and a `World` that speaks to
it.
"""
