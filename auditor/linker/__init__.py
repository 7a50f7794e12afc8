"""Works out what each test reaches, by interpreting the facts of tests and their support."""
