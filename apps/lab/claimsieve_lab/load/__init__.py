"""The load tester: `runner.run` takes a `plan.Plan` and returns a `report.Report`.

The calling process reads the posts, chooses each step and edits the bank. Worker processes send the posts
and count what comes back. Nothing is imported here, so that workers and other commands start quickly.
"""
