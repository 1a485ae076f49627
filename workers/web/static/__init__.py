"""The pages' scripts and styles, served as they are."""
