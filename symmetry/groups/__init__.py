"""Groups: how to draw, compose and apply their elements, their subgroups, and their names."""
