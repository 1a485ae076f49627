"""NPLT and RDT: doors for terminal clients to the code that HTTP uses."""
