"""Writing a chapter again from a stored story's history, and what that shows of why a model falls."""
