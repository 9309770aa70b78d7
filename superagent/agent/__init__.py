"""The turn loop, the model client and conversations."""
