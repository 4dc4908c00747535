"""Running an embedding model with NumPy alone, which has wheels for every system."""
