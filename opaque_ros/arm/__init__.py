"""Pick and place: one sequence of straight moves, and the arms that can make them."""
