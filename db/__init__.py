"""What the service stores: tables, migrations and files."""
