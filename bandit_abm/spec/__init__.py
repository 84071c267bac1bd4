"""From text to checked objects: declared fields, the notation, the registry of names, and limits."""
