"""Shape models with eigen-entropy scaling, after Sumpter, Boyle and Tillett."""
