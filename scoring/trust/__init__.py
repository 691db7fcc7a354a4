"""Trust: is it soundly built, and still there?"""
