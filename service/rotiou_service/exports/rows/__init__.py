"""The one reader for rows of text, which a layout of columns drives."""
