"""Whether, and by which move, a robot should show its type.

`curves` finds what hiding and showing cost. `recommendation` decides from them, and `wording` puts
the decision into sentences. `crossover` repeats this at every length of a game, and `sensitivity`
as its numbers change. `trade_off` and `weight_search` compare the baseline's weights.
"""
