"""How many links and taps a model saves on trails that it has not seen.

training, test = split_by_time(trails)
served = score(as_served(site_model, 3, policy), test, training)      # replay.py
served.saved, served.gain_over(another)                               # scores.py
"""
