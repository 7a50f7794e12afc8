"""The one pipeline that every front end calls."""
