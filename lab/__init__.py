"""The computations of driftlab: loops to study, the guard, charts and the command line."""
