"""From a pilot to the next study: reading its moves, reporting the fit, and simulating power."""
