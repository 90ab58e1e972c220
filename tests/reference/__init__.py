"""The algorithms again in plain Python, written from the equations, as the tests' oracle."""
