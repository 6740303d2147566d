# Gazebo Harmonic with Python bindings, for `make gazebo`. It needs no ROS installation.
name: opaque-gazebo
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - gz-sim8=8.10
  # Harmonic's own bindings (13 and 10) are not on conda-forge. These speak the same protocol.
  - gz-transport14-python
  - gz-msgs11-python
