"""One table of nodes, and the two ways to start it: `ros2 launch`, and processes of our own."""
