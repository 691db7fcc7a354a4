"""Exposure: what could this server do?"""
