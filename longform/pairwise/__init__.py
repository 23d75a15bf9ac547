"""`compare --pairwise`: a judge reads runs side by side, in both orders."""
