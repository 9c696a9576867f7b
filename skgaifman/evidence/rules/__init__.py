"""Path formulas: mining them, walking them, and estimating how far they can be trusted."""
