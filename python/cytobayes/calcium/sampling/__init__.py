"""Starting, running and diagnosing the chains."""
