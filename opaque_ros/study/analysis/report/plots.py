COLOURS = ("#4A6FA5", "#F2A23A", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7A7A7A", "#8C6D31")
MARKERS = "osD^vP<X"
"""So that a series can be told in grey too."""
