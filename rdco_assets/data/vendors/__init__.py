"""Clients of the services that rdco downloads from. They return series and listings, and write no price to disk.

No message here quotes a reply or an address: the one may hold a price in the holdout, and the other a key.
"""
