"""Access logs, journals and analytics exports in, visits out. `read` has the steps in order.

folders, files, sheets   bytes become lines, or a table's cells
parse, formats, journal  those become one table of requests, whatever the format
fields, values, clocks   what servers call each field, and how they write it
analytics, vendors       the same for analytics exports
sample, copies           how many of the rows are kept, and each only once
sites, clients           whose log it is, and which requests come from the same visitor
naming, hiding           which page a URL or a Referer names
views, routers           which requests are page views
behaviour, people        which URLs behave as pages do, and which visitors as people do
misreads                 whether a real site could give this
visits                   the trail rule, run over what is left
"""
