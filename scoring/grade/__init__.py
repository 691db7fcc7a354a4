"""Grade: does a server show the patterns of known attacks?"""
