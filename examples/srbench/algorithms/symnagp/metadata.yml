name: symnagp
authors: []  # the submitter fills this in
email: ""  # the submitter fills this in
url: ""  # the submitter fills this in
description: |
  Alignment-based genetic programming on SymPy trees: a weighted sum of evolved expressions, with subtree
  replacements screened by their angle to the residual, and selection from the Pareto front by description length.
