"""The networks, a file for each. `catalog` lists them."""
