"""Export, training, evaluation and load testing."""
