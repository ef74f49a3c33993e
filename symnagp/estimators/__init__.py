"""The scikit-learn interface: validate the input, run a search, and store the result."""
