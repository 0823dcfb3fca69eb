"""The diagnosis: which subgroups leave the distribution of the rows as it is?"""
