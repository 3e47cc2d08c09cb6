"""The published versions of a model: listing, publishing and rolling back."""
