"""One front end, as an offline file (`page`) and as the app's reading routes (`routes`).

Pages of figures are drawn from `templates/`. Stories travel as JSON, and `static/` lays out one chapter at a
time. The file holds all of these, and the app's page fetches each when it is wanted.
"""
