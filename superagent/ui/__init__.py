"""The terminal: the REPL, rendering and questions."""
