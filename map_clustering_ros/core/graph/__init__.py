"""The map: landmarks, routes and places."""
