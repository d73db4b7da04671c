"""A team's own classifiers. Training scores the same classes that serve them."""
