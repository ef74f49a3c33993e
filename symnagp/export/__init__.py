"""Exports of a formula to text, LaTeX, source code and spreadsheets.

An exporter takes an `ExportSpec`, converts its expression to a tree of `PrintNode`s (`print_tree`), and prints that
tree with a subclass of `Printer`. `registry` lists the formats that the command line offers.
"""
