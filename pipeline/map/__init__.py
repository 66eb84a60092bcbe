"""An analysed map in memory, and its snapshot."""
