"""`longform agreement`: does the judge agree with people?"""
