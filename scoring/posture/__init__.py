"""Posture: which safeguards can an outsider confirm?"""
