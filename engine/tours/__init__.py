"""Tours: scripted journeys of the camera through scenes, as a film or in a window."""
