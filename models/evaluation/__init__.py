"""How many links a model saves on trails that it has not seen.

training, test = split_by_time(trails)                       # split.py
served = score(as_served(fit(training), 3, 0.02), test)      # replay.py
served.saved, served.gain_over(another)                      # scores.py
"""
