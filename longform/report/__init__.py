"""Results as people and programs read them: terminal text, plots, HTML, JSON and CSV."""
