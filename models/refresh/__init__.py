"""Stalls and refreshes, after Jain, Thakur, Kasana and Jain (2009).

stall     a page failed, was abandoned before it arrived, or was refreshed
attempt   one move of the chain, to a page or to a refresh; attempt 0 is a visit's first page
"""
