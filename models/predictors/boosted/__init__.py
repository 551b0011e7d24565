"""`boosted`: shortcuts with a chance of being used, learned from how earlier counts turned out.

A row of the table is a situation: a page, and how the visitor came to it (situations). What
visitors did in it and in broader ones is counted (counts, evidence), which names candidates and
describes them (candidates). Boosted trees learn what such a description is worth (chances), always
from trails that came after those counted. Each row's shortcuts are then chosen together (choice).
Start at `fit_boosted` (fitting), which runs these in turn.
"""
