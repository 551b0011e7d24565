"""Access logs, journals and analytics exports in, visits out. `read` has the steps in order.

folders, files, sheets           bytes become a server's own lines, or a table's cells
parse, formats, fields, values   those become one table of requests, whatever the format
journal, analytics, vendors      and so do the journal and analytics exports
sample, copies                   how many of its rows are kept, and each only once
sites, clients                   whose log it is, and which requests come from the same visitor
naming, hiding                   which page a URL or a Referer names
views, routers, embedded, proof  which requests are page views, and which URLs are surely pages
people                           which visitors are people
misreads                         whether a real site could give this
visits                           the trail rule, run over what is left
"""
