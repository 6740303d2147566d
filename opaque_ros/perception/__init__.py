"""From pixels to the blocks of a tower: right, or not sure and why."""
