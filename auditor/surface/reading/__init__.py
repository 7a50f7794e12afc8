"""A small interpreter of the product's start-up code, which keeps only what registering routes and commands needs."""
