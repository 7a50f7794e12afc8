"""What a change did to the tests and to the audit itself. `review` and `history` both judge by it."""
