"""A scripted model server."""
