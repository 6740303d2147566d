"""One game at the bench, a tower or a game in a plane, as a state machine with no I/O.

`machine.Trial` turns what the camera, the arm and the operator say into `events`, by the `rules`.
It records them, and folds them into the `state`. `public` is the part of that which a participant
may see, `score` scores it, and `remedies` says what to do about a pause. `game_in_play` steps any
game through its policy table, for towers and online games alike. `joystick` turns a stick's
pushes into moves, and `history` lists the games of a log.

A demo's visitor is then given the `ending`: the `explanation` of each move, and the `earnings` of
each policy. `contrast` chooses the two robots to compare, and `toy_game` makes the game for a
tabletop's own blocks.
"""
