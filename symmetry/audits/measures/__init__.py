"""The figures m and t with their p-values, and the verdict that m allows."""
