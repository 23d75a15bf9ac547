"""Two judgings of the same stories: what differs between them, and what that moved."""
