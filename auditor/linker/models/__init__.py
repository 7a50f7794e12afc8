"""What calls into libraries mean. Each model is a handler for a kind of idiom, and sees only the `Host`."""
