"""Drawing through VTK: the only part of the engine that needs OpenGL."""
