"""Runs the real agents against a scripted model, with an exported hook."""
