"""Whether two neighbouring networks are independent, given the affiliations: a permutation test.

Hosts of like size swap their places in the upper network, and keep their members. Whatever
colleagues have in common, and whatever goes with a host's size, is thus part of the null.
"""
