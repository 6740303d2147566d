"""What the commands and the console use to talk to a running rig."""
