"""`/ih add`, `sync`, `update` and `remove`: fetches hooks, and puts them in place or takes them out."""
