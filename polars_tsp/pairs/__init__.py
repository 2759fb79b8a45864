"""One Boolean column for each pair of features: is the first at least the second?"""
