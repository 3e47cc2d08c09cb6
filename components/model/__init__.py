"""An exported model: its signatures, what it says about itself, and loading it."""
