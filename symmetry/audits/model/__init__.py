"""Whether a trained model depends on the pose of its rows, and what that costs."""
