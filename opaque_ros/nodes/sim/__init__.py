"""The simulator node's drivers: its camera, its controllers, and its link to real ones."""
