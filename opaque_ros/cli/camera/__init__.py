"""The commands that calibrate a camera and read towers with it."""
