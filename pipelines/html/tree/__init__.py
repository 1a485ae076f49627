"""A parsed page: its nodes, and what is known of their tags."""
