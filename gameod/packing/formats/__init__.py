"""The model file formats. trimesh reads the geometry; materials and checks are here."""
