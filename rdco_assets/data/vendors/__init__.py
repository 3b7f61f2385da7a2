"""Clients of the services that rdco downloads from. They return series and listings, and write no price to disk.

No message here quotes a reply or an address: a reply may hold a price in the holdout, and an address a key.
"""
