"""Games as data.

`loading` finds the game that a user names, and `schema` converts games to and from the keys of a
file, with `common_keys` and `continuous_schema`. `listed_games` lets a policy table hold a Python
game or human model without its code. `parameters` names a game's numbers, so that a sweep can vary
them.
"""
