"""`longform view`: the server of the app, and who may see what."""
