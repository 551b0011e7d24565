"""Access logs, journals and analytics exports in, visits out. `read` has the steps in order.

files, framing, sheets       bytes become a server's own lines, or a table's cells
formats, journal, analytics  and those one table of requests, whatever the format
sample, copies               how many of its rows are kept, and each only once
sites, clients               whose log it is, and which requests come from the same visitor
naming                       which page a URL or a Referer names
views, routers, evidence     which requests are page views, and which URLs are surely pages
people                       which visitors are people
visits                       the trail rule, run over what is left
"""
