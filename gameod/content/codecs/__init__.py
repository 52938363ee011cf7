"""Progressive encodings of meshes, textures, NURBS surfaces and files."""
