"""How a game's state is drawn, once for study pages, the bench's screen and briefings.

`sketch` is the canvas that `Game.draw` gets, and `picture` turns a game so far into an image.
`plane` and `grid` draw those kinds of game, and `listed` keeps a Python game's drawings as data.
"""
