"""One pure rule from a visitor's requests to trails, for the proxy and the log readers alike.

event   one request for a document, or a form post
step    one stay on a page, with all its refreshes
visit   steps that are coherent in time and space: a tree, since Back sends no request
trail   one path from a visit's first step to a leaf
"""
