"""The report as one self-contained web page.

Figures are drawn from `templates/`. Stories travel as JSON, and `static/` lays out one chapter at a time.
"""
