"""Rough-set discretization and descriptor reduction."""
