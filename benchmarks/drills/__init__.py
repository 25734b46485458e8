"""Drills that mistreat a real service on a scratch store, and check that it loses nothing. For Linux."""
