"""The JSON that the API and the dataset promise. Fields may be added; none may be renamed or removed.

They are kept apart from the stored types, so that those can change.
"""
