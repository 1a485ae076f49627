"""What the network is told about each line."""
