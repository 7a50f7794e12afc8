"""The auditor attacks itself: the shipped fixtures, and violations planted in a user's own suite."""
