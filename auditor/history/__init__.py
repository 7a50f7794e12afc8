"""What commits did to the tests, judged from git objects alone."""
