"""How the gate does over seasons of growing data, with accidents planted in them."""
