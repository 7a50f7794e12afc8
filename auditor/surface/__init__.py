"""The product's routes and commands, and which tests drive them.

`finding.py` reads the product into a `Table`, `matching.py` says which of its operations a request or a command line
is, and `states.py` puts the two together. None of it knows a framework: those are data in `rules/idioms/surface/`.
"""
