"""NPLT and RDT: entry points for terminal clients to the code that HTTP uses."""
