"""The ROS shell: topics, parameters and message conversion around the plain Python parts."""
