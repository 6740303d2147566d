"""Pages for people, and the server behind them. Nothing here knows of ROS."""
