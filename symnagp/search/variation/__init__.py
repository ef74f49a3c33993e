"""Mutation and crossover operators of the default search."""
