"""Plans a robot for a fixed model of people, and compares it with the paper's two robots.

`memory_graph` lists what people can remember, and `best_policy` solves the decision process on it.
`expected_reward` evaluates any robot with any people, `comparison` sets the three robots side by
side, and `advice` and `figure` report that.
"""
