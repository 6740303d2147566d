"""The simulated bench: one scene description, and simulators behind one interface."""
