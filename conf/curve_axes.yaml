# How plots show the curves that the key `curves` handles: their axes, and the points where all begin and end.
x: False positive rate
y: True positive rate
ends: [[0, 0], [1, 1]]
