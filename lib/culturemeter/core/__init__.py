"""Errors, languages and nations, paths and downloads."""
