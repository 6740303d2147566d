"""Takes participants through a study: at a bench, in their browsers, or in rehearsal."""
