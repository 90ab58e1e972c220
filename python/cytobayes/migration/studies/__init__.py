"""Questions that take several fits: comparing groups, and planning a design."""
