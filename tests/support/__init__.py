"""What the tests share: sample data, real processes, and stand-ins for the services."""
