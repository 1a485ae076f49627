"""Steps that wait in Postgres, the messages that wake workers, and the workers themselves."""
