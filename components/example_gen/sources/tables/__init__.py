"""Files that name images: reading them, and working out what their rows and columns mean."""
