"""What a participant's screen is sent, as dataclasses that travel as JSON.

`page` builds the page that is due, and `game_views` describes the game on it.
"""
