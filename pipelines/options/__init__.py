"""What a user may choose, with one name and one meaning at every entry point."""
