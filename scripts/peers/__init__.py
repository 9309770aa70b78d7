"""Runs other coding agents against a scripted model, with a throw-away home and a dummy key."""
