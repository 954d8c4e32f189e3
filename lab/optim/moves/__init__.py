"""The ways in which `method="auto"` can spend evaluations. Each is a generator: it yields points and is sent values."""

MOVES = ("axes", "jumps", "group Newton", "Newton", "group evolution", "evolution")
