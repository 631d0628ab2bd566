"""What several methods use to prepare their data and to bound their optima."""
