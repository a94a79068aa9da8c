"""A Flower app that tunes a ridge penalty for each feature."""
