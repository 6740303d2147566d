"""Control of the arm."""
